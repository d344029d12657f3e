#include "orchestrator/core/reverts.h"

#include <fmt/format.h>

#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/briefs.h"
#include "orchestrator/core/intake.h"
#include "orchestrator/core/mistake.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::reverts {
namespace {

void require_revertible(const Run& run, const TaskRecord& target) {
  const auto& id = target.id.text;
  if (target.landed.empty()) {
    throw Mistake(fmt::format("task {} has landed nothing, so there is nothing to revert.{}", id,
                              is_open(target.state) ? " `afresh drop` gives it up." : ""));
  }
  if (const auto* group = run.tasks.group_of(target.recipe)) {
    throw Mistake(
        fmt::format("task {0} landed in one commit with its group. `afresh revert {1}` "
                    "undoes all of that.",
                    id, group->id.text));
  }
  if (!target.upstream.empty()) {
    throw Mistake(fmt::format(
        "task {} merged your own commits, which merging the branch would then undo for you too. "
        "Revert them on your branch, and use `afresh update`.",
        id));
  }
  if (!target.reverted_by.empty()) {
    throw Mistake(
        fmt::format("task {} has been reverted already, by {}.", id, target.reverted_by.text));
  }
  for (auto number = target.number; number < run.tasks.size(); ++number) {
    const auto& task = run.tasks[number];
    if (task.reverts != target.id || is_settled(task.state)) continue;
    throw Mistake(fmt::format("task {} is being reverted already, by {}. To start over, drop that.",
                              id, task.id.text));
  }
}

}  // namespace

const TaskRecord& add(Run& run, const TaskRecord& target) {
  require_revertible(run, target);
  intake::require_room_for(run, 1);
  const auto commit = short_hash(target.landed);
  const auto recipe = run.tasks.add(RecipeRecord{
      .run = run.id(),
      .brief = fmt::format(
          "The user wants the commit {} undone, and `git revert` has been applied to your files. "
          "Make the result sound: keep the work that has landed since, and do not bring the undone "
          "change back. If that cannot be done, say that you are blocked, and why. Change nothing "
          "else.\n\nThat commit's task was: {}",
          commit, excerpt(brief_of(run, target), limits::summary_bytes))});
  const auto number = run.tasks.size();
  // The stacker makes the opposite of `to_merge`, and merges that with the tip.
  run.tasks.add(
      TaskRecord{.run = run.id(),
                 .id = run.tasks.free_id("revert-" + target.id.text),
                 .title = headline("Revert: " + subject_of(run, target), limits::title_bytes),
                 .recipe = recipe,
                 .base = target.landed,
                 .summary = fmt::format("This undoes {}, of the task {}.", commit, target.id.text),
                 .agent_worked = true,
                 .to_merge = target.landed,
                 .reverts = target.id});
  run.tasks.admit(number);
  run.log(LogKind::event, fmt::format("reverting {} of {}", commit, target.id.text),
          run.tasks[number].id);
  return run.tasks[number];
}

void take_done(Run& run, const TaskRecord& task) {
  // An agent may have mended a revert by bringing all of the change back.
  if (task.landed.empty() && task.iterations > 0) return;
  // Undoing a revert brings back what that undid, and so on in turn.
  auto by = task.id;
  for (auto number = run.tasks.find(task.reverts); number;
       number = run.tasks.find(run.tasks[*number].reverts)) {
    // A loop's other commits stand.
    if (is_the_loop(run, run.tasks[*number])) return;
    auto& earlier = run.tasks.edit(*number);
    earlier.reverted_by = by;
    by = by.empty() ? earlier.id : TaskId{};
  }
}

}  // namespace afresh::reverts
