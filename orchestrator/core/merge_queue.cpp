#include "orchestrator/core/merge_queue.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <utility>

#include "common/gate/retest.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/check_results.h"
#include "orchestrator/core/ratchet.h"
#include "orchestrator/core/rejections.h"
#include "orchestrator/core/reviews.h"
#include "orchestrator/core/task_life.h"
#include "orchestrator/core/task_orders.h"
#include "orchestrator/core/trials.h"
#include "orchestrator/core/updates.h"

namespace afresh::merge_queue {
namespace {

// These keep a batch's record, and the results of its gate, inside one frame.
constexpr std::size_t max_batch = 10'000;
constexpr std::size_t max_rechecks = 64;
constexpr std::size_t max_on_probation = 64;
// With more than these, culprits are no rare accident, and a long batch would only fail.
constexpr std::uint32_t rare_culprits = 3;
constexpr std::size_t least_batch = 8;
constexpr std::size_t long_backlog = 32;

// The fault, if any, of each of a probe's commands, by its place among them.
using Faults = std::map<std::size_t, check_results::Fault>;

// Moves on through every step that needs no gate run.
void skip_ahead(Run& run) {
  auto& batch = run.edit_batch();
  if (batch.phase == BatchPhase::bisecting) {
    if (batch.red - batch.green > 1) return;
    batch.suspects = {batch.entries[batch.green].task};
    batch.entries.resize(std::max(batch.green, 1U));
    batch.phase = batch.vouched ? BatchPhase::landing : BatchPhase::gating;
  }
  if (!batch.entries.empty() && full_gate(run, batch.entries.size()).empty()) {
    batch.phase = BatchPhase::landing;
  }
}

void mark_flaky(Run& run, GateCheck& check) {
  if (std::exchange(check.flaky, true)) return;
  run.log(LogKind::warning,
          fmt::format("`{}` is flaky: it both failed and passed on the same files. It stays in the "
                      "gate, and is run again when it fails.",
                      check.command));
}

std::vector<CheckResult> results_of_checks(const Probe& probe, const Gated& gated) {
  const auto count = std::ranges::count(probe.roles, true, &TrialRole::of_gate);
  return {gated.results.begin(), gated.results.begin() + count};
}

void take_green(Run& run, const Probe& probe, const Gated& gated) {
  auto& batch = run.edit_batch();
  batch.results = results_of_checks(probe, gated);
  batch.phase = BatchPhase::landing;
  if (batch.suspects != std::vector{batch.entries.back().task}) return;
  // The suspect is acquitted. Where there are tests, they are flaky and not their check.
  for (auto& check : run.record.checks) {
    const bool failed = std::ranges::count(batch.failed, Command{check.command}) > 0;
    if (failed && !check_results::has_tests(check)) mark_flaky(run, check);
  }
}

// As many as one retest takes, from all over, so that each culprit is likely to have one.
std::vector<std::string> sample_of(const std::vector<std::string>& ids) {
  const auto count = std::min(ids.size(), max_retested);
  std::vector<std::string> sample;
  sample.reserve(count);
  for (std::size_t i = 0; i < count; ++i) sample.push_back(ids[i * ids.size() / count]);
  return sample;
}

void start_bisection(Run& run, const Probe& probe, const Gated& gated, const Faults& faults) {
  auto& batch = run.edit_batch();
  batch.phase = BatchPhase::bisecting;
  batch.red = probe.length;
  batch.vouched = false;
  batch.failed.clear();
  batch.failed_tests.clear();
  for (const auto& [i, fault] : faults) {
    batch.failed.push_back(probe.order.commands[i].command);
    // A retest that passed, or left tests out, cannot lead the search.
    if (fault.broken.empty() || gated.results[i].other_runs > 0) continue;
    batch.failed_tests.push_back({probe.roles[i].check, sample_of(fault.broken)});
  }
  // A task's own check is not asked of the entries before it.
  batch.green = 0;
  for (auto step = std::bit_floor(batch.red); step > 0; step /= 2) {
    const auto length = batch.green + step;
    if (length < batch.red && failed_trials(run, length).empty()) batch.green = length;
  }
  run.log(LogKind::event, fmt::format("{} together fail the gate; looking for the cause",
                                      counted(batch.red, "task")));
}

// Tests that fail here and passed on the whole batch are most likely flaky, and would mislead.
bool is_sought(const check_results::Fault& fault, const std::vector<std::string>& sought) {
  const std::set lookup(sought.begin(), sought.end());
  return sought.empty() || fault.broken.empty() ||
         std::ranges::any_of(fault.broken, [&](const auto& id) { return lookup.contains(id); });
}

void narrow(Run& run, const Probe& probe, const Gated& gated, const Faults& faults) {
  auto& batch = run.edit_batch();
  batch.planned.clear();
  if (std::ranges::any_of(faults, [&](const auto& each) {
        return is_sought(each.second, failed_tests(batch, probe.roles[each.first]));
      })) {
    batch.red = probe.length;
    return;
  }
  batch.green = probe.length;
  batch.vouched = faults.empty() && std::ranges::none_of(gated.results, &CheckResult::partial) &&
                  probe.roles.size() == full_gate(run, probe.length).size();
  batch.results = batch.vouched ? results_of_checks(probe, gated) : std::vector<CheckResult>{};
}

void clear(Run& run) {
  auto& batch = run.edit_batch();
  batch.entries.clear();
  batch.results.clear();
  batch.planned.clear();
  batch.phase = BatchPhase::gating;
}

// The batch is one task.
std::optional<Trouble> blame(Run& run, const Probe& probe, const Gated& gated,
                             const Faults& faults) {
  std::string failure;
  std::vector<Command> owed;
  for (const auto& [i, fault] : faults) {
    if (gated.results[i].failed_on_parent) {
      return Trouble{
          TroubleCause::machine,
          fmt::format("a check that passed on {} now fails there, so something outside the "
                      "repository has changed: {}",
                      short_hash(run.record.head), excerpt(fault.text, 600))};
    }
    failure += fault.text + "\n";
    const auto& role = probe.roles[i];
    if (role.of_gate && check_results::has_tests(run.record.checks[role.check])) continue;
    owed.push_back(probe.order.commands[i].command);
  }
  auto& batch = run.edit_batch();
  const auto culprit = batch.entries.front();
  clear(run);
  ++batch.culprits;
  batch.since_culprit /= 2;
  // A task's own checks go by the exit status, so only the gate can tell that tests are mended.
  if (owed.size() < faults.size()) {
    if (batch.probation.size() == max_on_probation) batch.probation.erase(batch.probation.begin());
    batch.probation.push_back(culprit.task);
  }
  rejections::broke_gate(run, culprit, owed, failure);
  return std::nullopt;
}

// A culprit that has come back is a suspect again, and cannot spoil another batch.
void call_up_probation(Run& run) {
  auto& batch = run.edit_batch();
  const auto back = std::ranges::find_if(
      batch.probation, [&](TaskNumber task) { return run.tasks[task].state == TaskState::queued; });
  if (back == batch.probation.end()) return;
  batch.suspects = {*back};
  batch.failed.clear();
  batch.probation.erase(back);
}

// Among many culprits, about as long as the gaps between them. It doubles with each green batch.
std::size_t batch_limit(const BatchRecord& batch) {
  if (batch.culprits <= rare_culprits) return max_batch;
  if (batch.since_culprit == 0) return 1;
  return std::clamp<std::size_t>(batch.since_culprit, least_batch, max_batch);
}

// Each landing has every worker fetch a new tip, which costs as much as a quick task does. While
// many tasks are left and no slot lacks one, one landing a tick is enough.
bool gathers_more(const Run& run) {
  const auto ready = run.tasks.in(TaskState::ready).size();
  return run.transient.stacked_since_tick && run.batch().culprits == 0 && ready > 0 &&
         ready + run.tasks.in(TaskState::running).size() > long_backlog;
}

void start_stack(Run& run) {
  const auto& batch = run.batch();
  // It may be what mends a check that has begun to fail on the tip, so nothing goes before it.
  const auto update = run.record.rest_after_update ? updates::next_queued(run) : std::nullopt;
  if (run.record.rest_after_update && !update) return;
  if (batch.suspects.empty() && !batch.probation.empty()) call_up_probation(run);
  auto stack = stack_on(run, run.record.head);
  const auto add = [&](TaskNumber number) {
    stack.candidates.push_back(candidate_for(run, run.tasks[number]));
  };
  if (update) {
    add(*update);
  } else if (!batch.suspects.empty()) {
    add(batch.suspects.front());
  } else {
    for (const auto number : run.tasks.in(TaskState::queued)) {
      if (stack.candidates.size() == batch_limit(batch)) break;
      add(number);
    }
  }
  run.transient.queue_job = true;
  run.transient.stacked_since_tick = true;
  run.start_git_job(std::move(stack));
}

}  // namespace

void advance(Run& run) {
  if (run.transient.queue_job || run.transient.git_failed) return;
  const auto& batch = run.batch();
  if (!batch.suspects.empty() && run.tasks[batch.suspects.front()].state != TaskState::queued) {
    run.edit_batch().suspects.clear();
  }
  // Even on the way to a stop: the branch may have moved already.
  if (batch.phase == BatchPhase::landing) {
    run.transient.queue_job = true;
    run.start_git_job(MoveBranch{run.record.head, batch.entries.back().commit});
  } else if (run.active() && batch.entries.empty() && !ratchet::needs_measuring(run) &&
             !run.tasks.in(TaskState::queued).empty() && !gathers_more(run)) {
    start_stack(run);
  }
}

void take_stack(Run& run, const Stacked& stacked) {
  run.transient.queue_job = false;
  if (!run.active()) return;
  if (!std::ranges::all_of(stacked.placements, [&](const Placement& placement) {
        return reviews::has_passed(run, run.tasks[placement.task]);
      })) {
    reviews::apply_new_rules(run);
    return;
  }
  auto& batch = run.edit_batch();
  std::size_t rechecks = 0;
  for (const auto& placement : stacked.placements) {
    switch (placement.kind) {
      case Placement::Kind::stacked:
        rechecks += placement.recheck ? 1 : 0;
        if (rechecks > max_rechecks) break;
        batch.entries.push_back({placement.task, placement.commit, placement.recheck});
        break;
      case Placement::Kind::redundant:
        task_life::landed(run, placement.task, {});
        break;
      case Placement::Kind::conflict:
        rejections::conflicts(run, placement);
        break;
      case Placement::Kind::forbidden:
        rejections::touched_protected(run, placement);
        break;
    }
  }
  skip_ahead(run);
}

bool wants_probe(const Run& run) {
  const auto& batch = run.batch();
  if (batch.entries.empty() || batch.phase == BatchPhase::landing) return false;
  return run.leases.open(LeaseKind::gate) == 0 || !batch.planned.empty();
}

Probe next_probe(Run& run, std::size_t workers) {
  if (run.batch().phase == BatchPhase::gating) {
    return probe_for(run, static_cast<std::uint32_t>(run.batch().entries.size()));
  }
  auto& batch = run.edit_batch();
  if (run.leases.open(LeaseKind::gate) == 0) {
    batch.planned = round_of(batch.green, batch.red, workers);
  }
  const auto length = batch.planned.front();
  batch.planned.erase(batch.planned.begin());
  return probe_for(run, length);
}

bool awaits(const Run& run, const Probe& probe) {
  const auto& batch = run.batch();
  if (probe.length == 0 || probe.length > batch.entries.size() ||
      batch.entries[probe.length - 1].commit != probe.order.commit) {
    return false;
  }
  if (batch.phase == BatchPhase::gating) return probe.length == batch.entries.size();
  return batch.phase == BatchPhase::bisecting && batch.green < probe.length &&
         probe.length < batch.red;
}

std::optional<Trouble> take_gate(Run& run, const Probe& probe, const Gated& gated) {
  Faults faults;
  for (std::size_t i = 0; i < probe.roles.size(); ++i) {
    const auto& role = probe.roles[i];
    const auto& result = gated.results.at(i);
    if (auto fault = check_results::judge(run, role, probe.order.commands[i].command, result)) {
      faults.emplace(i, std::move(*fault));
    } else if (role.of_gate && check_results::wavered(result)) {
      mark_flaky(run, run.record.checks[role.check]);
    }
  }
  if (run.batch().phase == BatchPhase::bisecting) {
    narrow(run, probe, gated, faults);
  } else if (faults.empty()) {
    take_green(run, probe, gated);
  } else if (probe.length == 1) {
    return blame(run, probe, gated, faults);
  } else {
    start_bisection(run, probe, gated, faults);
  }
  skip_ahead(run);
  return std::nullopt;
}

void give_up_batch(Run& run) {
  if (run.batch().phase != BatchPhase::landing) clear(run);
}

void take_branch_moved(Run& run) {
  run.transient.queue_job = false;
  const auto batch = run.batch();
  clear(run);
  run.record.head = batch.entries.back().commit;
  ++run.record.landings;
  run.edit_batch().since_culprit += static_cast<std::uint32_t>(batch.entries.size());
  ratchet::raise(run, batch.results);
  for (const auto& entry : batch.entries) task_life::landed(run, entry.task, entry.commit);
}

bool holds(const Run& run, TaskNumber task) {
  const auto& entries = run.batch().entries;
  const bool stacking = run.transient.queue_job && entries.empty();
  return run.tasks[task].state == TaskState::queued &&
         (stacking || std::ranges::find(entries, task, &BatchEntry::task) != entries.end());
}

bool let_go(Run& run, TaskNumber task) {
  if (!holds(run, task)) return true;
  if (run.transient.queue_job || run.batch().phase == BatchPhase::landing) return false;
  clear(run);
  run.stop_leases([](const LeaseRecord& lease) { return lease.kind == LeaseKind::gate; });
  return true;
}

}  // namespace afresh::merge_queue
