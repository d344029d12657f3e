#include "orchestrator/core/pilot.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/spend.h"
#include "common/text/units.h"
#include "orchestrator/core/effort.h"
#include "orchestrator/core/failure_cause.h"
#include "orchestrator/core/plan_approval.h"
#include "orchestrator/core/splits.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::pilot {
namespace {

constexpr std::size_t opening_tasks = 20;

bool is_candidate(const Run& run, const TaskRecord& task) {
  return awaits_turn(task.state) && !task.is_group && !is_made_by_git(task) &&
         !splits::is_child(run, task) && run.tasks.family_of(task).open == 0;
}

std::string forecast(const Run& run, const Effort& sample, std::size_t left) {
  const auto scaled = [&](std::uint64_t value) {
    return value * left / std::max(sample.tasks, 1U);
  };
  const auto [tokens, micro_usd] = amount(sample.spent);
  std::vector<std::string> parts;
  if (tokens > 0) parts.push_back(counted(scaled(tokens), "token"));
  if (micro_usd > 0) parts.push_back(format_usd(scaled(micro_usd)));
  const auto jobs = std::min<std::size_t>(run.limits().jobs, left);
  const Duration time(scaled(static_cast<std::uint64_t>(sample.time.count())) / jobs);
  parts.push_back(fmt::format("{} with {} at once",
                              format_duration(std::chrono::ceil<std::chrono::seconds>(
                                  time + run.record.gate_time + Duration(1))),
                              jobs));
  const bool over = !covers(run.available(), {scaled(tokens), scaled(micro_usd)});
  return fmt::format("At that rate the other {} will take about {}{}.", format_count(left),
                     fmt::join(parts, ", "), over ? ", which is more than the caps leave" : "");
}

}  // namespace

void hold(Run& run, TaskNumber number, bool held) {
  const auto& task = run.tasks[number];
  if (task.held == held) return;
  run.tasks.edit(number).held = held;
  if (awaits_turn(task.state)) run.tasks.set_state(number, TaskState::waiting);
}

void begin(Run& run, std::uint32_t size) {
  if (size == 0 || plan_approval::is_pending(run)) return;
  std::vector<TaskNumber> candidates;
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    if (is_candidate(run, run.tasks[number])) candidates.push_back(number);
  }
  // Files are sampled evenly, since neighbours are alike. A plan's items build on each other.
  const auto count = std::min<std::size_t>(size, candidates.size());
  const auto span = run.spec().kind == RunKind::plan ? count : candidates.size();
  auto& sample = run.record.pilot;
  sample.clear();
  for (std::size_t i = 0; i < count; ++i) sample.push_back(candidates[i * span / count]);
  for (const auto number : candidates)
    hold(run, number, !std::ranges::binary_search(sample, number));
}

std::optional<Halt> conclude(Run& run) {
  const auto sample = std::exchange(run.record.pilot, {});
  if (sample.empty()) return std::nullopt;
  Effort effort;
  std::size_t succeeded = 0;
  std::size_t untested = 0;
  for (const auto number : sample) {
    const auto& task = run.tasks[number];
    if (is_finished(task.state)) ++succeeded;
    if (task.baseline_known && !task.failed_at_start && !own_checks(run, task).empty()) ++untested;
    effort = effort + task.effort;
  }
  auto text = fmt::format("in the pilot, {} of {} succeeded ({}%).", format_count(succeeded),
                          counted(sample.size(), "task"), 100 * succeeded / sample.size());
  const auto left = static_cast<std::size_t>(std::ranges::count_if(
      run.tasks.in(TaskState::waiting), [&](TaskNumber number) { return run.tasks[number].held; }));
  if (left > 0) text += "\n" + forecast(run, effort, left);
  if (untested > 0) {
    text += fmt::format(
        "\nWarning: for {} of them the task check passes on untouched files, so it "
        "cannot tell whether the work was done.",
        format_count(untested));
  }
  if (left > 0) return Halt{RunState::paused, StopCause::none, text};
  run.log(untested > 0 ? LogKind::warning : LogKind::event, text);
  return std::nullopt;
}

void sweep(Run& run) {
  if (plan_approval::is_pending(run)) return;
  run.record.pilot.clear();
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) hold(run, number, false);
}

void note_start(Run& run, const TaskRecord& task) {
  auto& opening = run.record.opening;
  const bool listed = !task.file.empty() || !task.plan_key.empty();
  // The scheduler hears of failures itself.
  if (!listed || run.spec().kind == RunKind::goal || opening.size() == opening_tasks) return;
  if (std::ranges::count(opening, task.number) == 0) opening.push_back(task.number);
}

void note_failure(Run& run, const TaskRecord& task) {
  const auto& opening = run.record.opening;
  if (opening.size() < opening_tasks || std::ranges::count(opening, task.number) == 0) return;
  const auto cause = cause_of(task);
  const bool alike = std::ranges::all_of(opening, [&](TaskNumber number) {
    return run.tasks[number].state == task.state && cause_of(run.tasks[number]) == cause;
  });
  const bool more_to_come =
      !run.tasks.in(TaskState::ready).empty() || !run.tasks.in(TaskState::queued).empty();
  if (!alike || !more_to_come) return;
  run.halt({RunState::paused, StopCause::none,
            fmt::format("the first {} tasks all failed alike: {}", opening_tasks, cause)});
}

}  // namespace afresh::pilot
