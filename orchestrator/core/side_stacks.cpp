#include "orchestrator/core/side_stacks.h"

#include <algorithm>
#include <ranges>

#include "orchestrator/core/endings.h"
#include "orchestrator/core/rejections.h"
#include "orchestrator/core/reviews.h"
#include "orchestrator/core/task_life.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::side_stacks {
namespace {

constexpr std::size_t max_staged_at_once = 1000;

void start_merge(Run& run, const TaskRecord& task) {
  auto stack = stack_on(run, task_life::pin_tip(run, task.recipe));
  auto& candidate = stack.candidates.emplace_back(candidate_for(run, task));
  candidate.commit = task.to_merge;
  candidate.undoes = !task.reverts.empty();
  // These are for when it lands.
  candidate.ticks.clear();
  stack.protect.clear();
  run.start_git_job(SideStack{task.number, std::move(stack)});
}

void start_staging(Run& run, const TaskRecord& group) {
  auto stack = stack_on(run, group.commit);
  for (const auto number :
       run.tasks.in(TaskState::staging) | std::views::take(max_staged_at_once)) {
    const auto& task = run.tasks[number];
    if (run.tasks.group_of(task.recipe) != &group) continue;
    stack.candidates.emplace_back(candidate_for(run, task)).ticks.clear();
  }
  run.start_git_job(SideStack{group.number, std::move(stack)});
}

void take_merge(Run& run, const CommitId& tip, const Placement& placement) {
  auto& task = run.tasks.edit(placement.task);
  if (!run.tasks.mergeable().contains(task.number)) return;
  task.to_merge = {};
  task.has_work = placement.kind != Placement::Kind::redundant;
  if (placement.kind == Placement::Kind::conflict) {
    rejections::conflicts(run, placement);
    return;
  }
  task.base = tip;
  task.commit = task.has_work ? placement.commit : tip;
  if (!is_made_by_git(task)) {
    run.tasks.set_state(task.number, TaskState::ready);
    return;
  }
  task.claimed = true;
  reviews::waive(task);
  run.tasks.set_state(task.number, TaskState::queued);
}

// False if those after it are stacked on a commit that the group will not have.
bool take_member(Run& run, TaskRecord& group, const Placement& placement) {
  auto& task = run.tasks.edit(placement.task);
  if (task.state != TaskState::staging) return placement.kind != Placement::Kind::stacked;
  switch (placement.kind) {
    case Placement::Kind::stacked:
      if (placement.recheck) {
        // As on the branch, a merge without conflicts needs no new review.
        if (task.reviewed == task.commit) task.reviewed = placement.commit;
        task.base = group.commit;
        task.commit = placement.commit;
        task.step = Step::check;
        run.tasks.set_state(task.number, TaskState::ready);
        return false;
      }
      group.commit = placement.commit;
      group.has_work = true;
      endings::end(run, task.number, TaskState::staged, {});
      break;
    case Placement::Kind::redundant:
      task.has_work = false;
      endings::end(run, task.number, TaskState::staged, "its group had this change already");
      break;
    case Placement::Kind::conflict:
      rejections::conflicts(run, placement);
      break;
    case Placement::Kind::forbidden:
      rejections::touched_protected(run, placement);
      break;
  }
  return true;
}

}  // namespace

void advance(Run& run) {
  if (run.transient.side_job || run.transient.git_failed) return;
  const auto& staging = run.tasks.in(TaskState::staging);
  if (!run.tasks.mergeable().empty()) {
    start_merge(run, run.tasks[*run.tasks.mergeable().begin()]);
  } else if (!staging.empty()) {
    start_staging(run, *run.tasks.group_of(run.tasks[*staging.begin()].recipe));
  } else {
    return;
  }
  run.transient.side_job = true;
}

void take(Run& run, const SideStacked& result) {
  run.transient.side_job = false;
  auto& owner = run.tasks.edit(result.owner);
  for (const auto& placement : result.stacked.placements) {
    if (!owner.is_group) {
      take_merge(run, result.tip, placement);
    } else if (owner.commit.empty() || !take_member(run, owner, placement)) {
      return;
    }
  }
}

}  // namespace afresh::side_stacks
