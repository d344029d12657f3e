#include "orchestrator/core/endings.h"

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "common/text/text.h"
#include "orchestrator/core/effort.h"
#include "orchestrator/core/pilot.h"
#include "orchestrator/core/rejections.h"
#include "orchestrator/core/reverts.h"
#include "orchestrator/core/splits.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::endings {
namespace {

// More than a digest can show.
constexpr std::size_t recent_tasks = 32;

void tell_scheduler(Run& run, TaskNumber number) {
  auto& task = run.tasks.edit(number);
  task.ended_turn = run.record.scheduler.turn;
  if (task.state == TaskState::dropped || task.state == TaskState::staged) return;
  if (splits::is_child(run, task)) return;
  if (task.state != TaskState::done || run.tasks.recipe(task.recipe).research)
    run.record.scheduler.wanted = true;
  if (task.state == TaskState::done) note_for_scheduler(run, number);
}

// The staged tasks of a group, children included.
std::vector<TaskNumber> staged_in(const Run& run, const TaskRecord& group) {
  std::vector<TaskNumber> numbers;
  std::ranges::copy_if(
      run.tasks.in(TaskState::staged), std::back_inserter(numbers),
      [&](TaskNumber number) { return run.tasks.group_of(run.tasks[number].recipe) == &group; });
  return numbers;
}

void land_members(Run& run, const TaskRecord& group) {
  for (const auto number : staged_in(run, group)) {
    auto& member = run.tasks.edit(number);
    if (std::exchange(member.has_work, false)) {
      member.landed = group.landed;
      member.landing = group.landing;
    }
    run.tasks.set_state(number, TaskState::done);
  }
}

void book_effort(Run& run, TaskRecord& task) {
  // A forecast is for the tasks that are yet to start, and these are not like them.
  const bool judges = run.tasks.recipe(task.recipe).judges;
  if (task.effort.tasks > 0 || task.is_group || is_made_by_git(task) || judges) return;
  task.effort.tasks = 1;
  run.record.ended = run.record.ended + task.effort;
}

}  // namespace

void end(Run& run, TaskNumber number, TaskState state, const std::string& why) {
  auto& task = run.tasks.edit(number);
  if (task.is_group && state == TaskState::done) land_members(run, task);
  run.tasks.set_state(number, state);
  if (state == TaskState::done) reverts::take_done(run, task);
  const bool bad = is_stuck(state);
  const auto what = state == TaskState::staged
                        ? "ready in the group " + run.tasks.recipe(task.recipe).group.text
                        : std::string(name_of(state));
  run.log_about(task, bad ? LogKind::warning : LogKind::event,
                why.empty() ? what : what + ": " + why);
  if (state != TaskState::dropped) book_effort(run, task);
  if (bad) pilot::note_failure(run, task);
  if (run.spec().kind == RunKind::goal) tell_scheduler(run, number);
}

void drop(Run& run, TaskNumber number, const std::string& why) {
  const auto& task = run.tasks[number];
  const auto give_up = [&](TaskNumber each) {
    if (const auto lease = run.leases.holder_of(each)) run.stop_lease(*lease);
    run.tasks.edit(each).failure = excerpt(why, limits::summary_bytes);
    run.tasks.set_state(each, TaskState::dropped);
  };
  give_up(number);
  end(run, number, TaskState::dropped, headline(why, log_line_bytes));
  if (!task.is_group) return;
  for (TaskNumber each = 0; each < run.tasks.size(); ++each) {
    if (run.tasks.group_of(run.tasks[each].recipe) == &task) give_up(each);
  }
  for (const auto recipe : std::set(run.tasks.unlisted())) {
    if (run.tasks.group_of(recipe) == &task) run.tasks.set_listing_open(recipe, false);
  }
}

void revive(Run& run, TaskNumber number) {
  auto& task = run.tasks.edit(number);
  // No check can tell that a conflict is resolved, as some leave no markers.
  const bool conflicted = rejections::has_had_conflict(task);
  if (conflicted && !run.has_agent()) {
    run.log_about(task, LogKind::warning, "its conflict needs an agent. Give --agent or --model.");
    return;
  }
  if (task.iterations - task.forgiven >= run.limits().max_iterations)
    task.forgiven = task.iterations;
  task.stalls = task.losses = 0;
  const bool codemod = !run.tasks.recipe(task.recipe).exec.empty() && !task.agent_worked;
  task.step = codemod ? Step::exec : Step::work;
  // These need an agent only if they fail again.
  task.claimed = (task.is_group || is_made_by_git(task)) && !conflicted;
  if (task.claimed) task.step = Step::check;
  if (run.tasks.recipe(task.recipe).judges) task.step = Step::review;
  run.tasks.set_state(number, TaskState::waiting);
}

void go_on_with_agent(Run& run, TaskNumber number) {
  revive(run, number);
  auto& task = run.tasks.edit(number);
  task.forgiven = task.iterations;
  task.claimed = false;
  task.step = Step::work;
  // Its parent was about to take over from it.
  const auto parent = run.tasks.find(run.tasks.recipe(task.recipe).parent);
  if (!parent || run.tasks[*parent].state != TaskState::ready) return;
  if (auto& waiter = run.tasks.edit(*parent); waiter.has_work) waiter.to_merge = waiter.commit;
  run.tasks.set_state(*parent, TaskState::waiting);
}

void note_for_scheduler(Run& run, TaskNumber number) {
  if (run.spec().kind != RunKind::goal) return;
  auto& recent = run.record.scheduler.recent;
  recent.push_back(number);
  if (recent.size() <= recent_tasks) return;
  // Answers are what it asked for, so they are the last to go.
  const auto plain = std::ranges::find_if(
      recent, [&](TaskNumber each) { return !run.tasks.recipe(run.tasks[each].recipe).research; });
  recent.erase(plain == recent.end() ? recent.begin() : plain);
}

}  // namespace afresh::endings
