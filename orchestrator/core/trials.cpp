#include "orchestrator/core/trials.h"

#include <algorithm>

#include "orchestrator/core/check_results.h"
#include "orchestrator/core/ratchet.h"
#include "orchestrator/core/rejections.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::merge_queue {
namespace {

// Every probe is a run of the suite, so a long search is kept narrower: 300 suspects cost 11 runs.
constexpr std::size_t max_probes = 3;
constexpr std::size_t few_suspects = 64;
// One rerun shows up most flaky tests, for much less than a bisection costs.
constexpr std::uint8_t attempts_with_tests = 2;

// Those of the task's own checks that have not passed on the files as they are stacked.
std::vector<Command> owed_by(const Run& run, const BatchEntry& entry) {
  const auto& task = run.tasks[entry.task];
  // A group's checks are about the whole tree, such as that no caller is left to mend.
  if (entry.recheck || (task.is_group && task.base != run.record.head))
    return own_checks(run, task);
  // A loop lands unclaimed work too, whatever its own checks say.
  if (!task.claimed && rejections::has_had_conflict(task)) return {rejections::no_markers_left()};
  return {};
}

// Nothing further is coming that could mend a goal, so no chance failure may settle one.
bool is_last_word(const Run& run) {
  const auto& batch = run.batch();
  return batch.phase == BatchPhase::gating && batch.entries.size() == run.tasks.open_count() &&
         run.tasks[batch.entries.back().task].claimed;
}

GateCommand command_for(const Run& run, const Trial& trial, bool last_word) {
  const auto& batch = run.batch();
  const bool gating = batch.phase == BatchPhase::gating;
  const bool may_blame = gating && batch.entries.size() == 1;
  GateCommand command{trial.command, may_blame ? ratchet::attempts_to_fail : std::uint8_t{1}};
  if (!trial.role.of_gate) return command;
  const auto& check = run.record.checks[trial.role.check];
  const bool has_tests = check_results::has_tests(check);
  const bool guards = trial.role.required || has_tests;
  const bool insist = guards ? may_blame || check.flaky : last_word;
  command.attempts = has_tests && gating ? attempts_with_tests : 1;
  if (insist) command.attempts = ratchet::attempts_to_fail;
  command.control = may_blame && (has_tests || check.state == CheckState::green);
  command.junit = check.junit;
  command.lenient = has_tests && !trial.role.required;
  if (!gating) command.only = failed_tests(batch, trial.role);
  return command;
}

// The least number whose `power`th power reaches `target`.
std::size_t root_of(std::size_t target, std::size_t power) {
  for (std::size_t root = 1;; ++root) {
    std::size_t reach = 1;
    for (std::size_t i = 0; i < power; ++i) reach *= root;
    if (reach >= target) return root;
  }
}

}  // namespace

std::vector<Trial> full_gate(const Run& run, std::size_t length) {
  std::vector<Trial> trials;
  const auto& checks = run.record.checks;
  for (std::uint32_t i = 0; i < checks.size() && checks[i].state != CheckState::unmeasured; ++i) {
    trials.push_back({{checks[i].command}, {true, i, checks[i].state == CheckState::green}});
  }
  // A check that is judged by its tests may pass the gate with any exit status.
  const auto stands_for = [&](const Trial& trial, const Command& own) {
    return trial.command == own &&
           (!trial.role.of_gate || trial.role.required || checks[trial.role.check].junit.empty());
  };
  for (std::size_t i = 0; i < length; ++i) {
    for (auto& own : owed_by(run, run.batch().entries[i])) {
      const auto same =
          std::ranges::find_if(trials, [&](const Trial& trial) { return stands_for(trial, own); });
      if (same == trials.end()) {
        trials.push_back({std::move(own), {.required = true}});
      } else {
        same->role.required = true;
      }
    }
  }
  return trials;
}

std::vector<Trial> failed_trials(const Run& run, std::size_t length) {
  auto trials = full_gate(run, length);
  std::erase_if(trials, [&](const Trial& trial) {
    const bool guards =
        trial.role.required || check_results::has_tests(run.record.checks[trial.role.check]);
    return !guards || std::ranges::count(run.batch().failed, trial.command) == 0;
  });
  return trials;
}

const std::vector<std::string>& failed_tests(const BatchRecord& batch, const TrialRole& role) {
  static const std::vector<std::string> none;
  const auto found = std::ranges::find(batch.failed_tests, role.check, &FailedTests::check);
  return role.of_gate && found != batch.failed_tests.end() ? found->ids : none;
}

Probe probe_for(const Run& run, std::uint32_t length) {
  const auto& batch = run.batch();
  Probe probe{{batch.entries[length - 1].commit, run.record.head}, length, is_last_word(run)};
  const bool gating = batch.phase == BatchPhase::gating;
  for (const auto& trial : gating ? full_gate(run, length) : failed_trials(run, length)) {
    probe.order.commands.push_back(command_for(run, trial, probe.last_word));
    probe.roles.push_back(trial.role);
  }
  return probe;
}

std::vector<std::uint32_t> round_of(std::uint32_t green, std::uint32_t red, std::size_t workers) {
  const std::size_t suspects = red - green;
  const auto probes = suspects > few_suspects ? max_probes - 1 : max_probes;
  const auto widest = std::clamp<std::size_t>(workers, 1, probes) + 1;
  std::size_t rounds = 1;
  for (auto reach = widest; reach < suspects; reach *= widest) ++rounds;
  const auto parts = root_of(suspects, rounds);
  std::vector<std::uint32_t> lengths;
  for (std::size_t i = 1; i < parts; ++i) {
    lengths.push_back(green + static_cast<std::uint32_t>(suspects * i / parts));
  }
  return lengths;
}

}  // namespace afresh::merge_queue
