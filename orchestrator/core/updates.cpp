#include "orchestrator/core/updates.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "common/task_states.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/briefs.h"
#include "orchestrator/core/endings.h"

namespace afresh::updates {
namespace {

std::vector<TaskNumber> all_of(const Run& run) {
  std::vector<TaskNumber> numbers;
  while (const auto number = run.tasks.find({fmt::format("update-{}", numbers.size() + 1)})) {
    numbers.push_back(*number);
  }
  std::erase_if(numbers, [&](TaskNumber number) { return run.tasks[number].upstream.empty(); });
  return numbers;
}

TaskId next_id(const Run& run) {
  for (int count = 1;; ++count) {
    if (TaskId id{fmt::format("update-{}", count)}; !run.tasks.find(id)) return id;
  }
}

void add_task(Run& run, const UpdateRun& update) {
  const auto name =
      fmt::format("{} ({})", headline(update.name, limits::title_bytes), short_hash(update.commit));
  const auto recipe = run.tasks.add(RecipeRecord{
      .run = run.id(),
      .brief = fmt::format(
          "Newer commits of the project, up to {}, have been merged into the branch that this job "
          "works on. Make the merge sound: keep what both sides meant, and carry the job's change "
          "over to the new code where it breaks. Change nothing else.\n\nThe job: {}",
          name, job_of(run, limits::summary_bytes))});
  const auto first = run.tasks.size();
  run.tasks.add(TaskRecord{.run = run.id(),
                           .id = next_id(run),
                           .title = "Merge " + name,
                           .recipe = recipe,
                           .base = run.spec().base,
                           .agent_worked = true,
                           .to_merge = update.commit,
                           .upstream = update.commit});
  run.tasks.admit(first);
  run.log(LogKind::event, "merging " + name, run.tasks[first].id);
}

}  // namespace

void add(Run& run, const UpdateRun& update) {
  bool known = false;
  for (const auto number : all_of(run)) {
    const auto& task = run.tasks[number];
    const bool same = task.upstream == update.commit && task.state != TaskState::dropped;
    known = known || same;
    if (!is_stuck(task.state)) continue;
    if (same) {
      endings::revive(run, number);
    } else {
      endings::end(run, number, TaskState::dropped, "a newer update takes its place");
    }
  }
  if (!known) add_task(run, update);
  auto& record = run.record;
  if (record.state == RunState::running) return;
  record.rest_after_update = std::exchange(record.halt, {});
  record.state = RunState::running;
}

std::optional<TaskNumber> next_queued(const Run& run) {
  for (const auto number : all_of(run)) {
    if (run.tasks[number].state == TaskState::queued) return number;
  }
  return std::nullopt;
}

std::optional<Halt> rest_due(const Run& run) {
  if (!run.record.rest_after_update) return std::nullopt;
  const bool open = std::ranges::any_of(
      all_of(run), [&](TaskNumber number) { return is_open(run.tasks[number].state); });
  return open ? std::nullopt : run.record.rest_after_update;
}

}  // namespace afresh::updates
