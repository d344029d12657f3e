#include "orchestrator/core/plan_approval.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/listed_tasks.h"
#include "orchestrator/core/mistake.h"
#include "orchestrator/core/pilot.h"
#include "orchestrator/core/steering.h"

namespace afresh::plan_approval {
namespace {

constexpr std::size_t max_tasks_shown = 30;
constexpr std::size_t max_awaited_shown = 5;
constexpr std::size_t command_bytes = 80;

std::vector<TaskNumber> held_tasks(const Run& run) {
  std::vector<TaskNumber> numbers;
  std::ranges::copy_if(run.tasks.in(TaskState::waiting), std::back_inserter(numbers),
                       [&](TaskNumber number) { return run.tasks[number].held; });
  return numbers;
}

std::string line_for(const Run& run, const TaskRecord& task) {
  const auto& recipe = run.tasks.recipe(task.recipe);
  auto line = fmt::format("\n[{}] {}", task.id.text, task.title);
  std::vector<std::string_view> after;
  after.reserve(max_awaited_shown);
  for (const auto number : recipe.after | std::views::take(max_awaited_shown))
    after.emplace_back(run.tasks[number].id.text);
  if (!after.empty()) {
    line += fmt::format("  (after {}{})", fmt::join(after, ", "),
                        after.size() < recipe.after.size() ? ", ..." : "");
  }
  if (!recipe.check.empty())
    line += fmt::format("  (check: {})", headline(recipe.check, command_bytes));
  return line;
}

std::string outline_of(const Run& run, const std::vector<TaskNumber>& tasks) {
  std::string text;
  for (const auto number : tasks | std::views::take(max_tasks_shown))
    text += line_for(run, run.tasks[number]);
  if (tasks.size() > max_tasks_shown)
    text += fmt::format("\n... and {} more", format_count(tasks.size() - max_tasks_shown));
  for (const auto number : run.tasks.unlisted() | std::views::take(max_tasks_shown))
    text += "\nand later perhaps more, for " + name_of(run.tasks.recipe(number));
  return text;
}

void require_awaited(const Run& run) {
  if (run.record.plan == PlanApproval::awaited) return;
  throw Mistake(fmt::format("run {} has no plan {}.", run.id().text,
                            is_pending(run) ? "to show yet" : "that waits for approval"));
}

// With the groups that they make up, and the sources that would add to them.
void drop_plan(Run& run, const std::vector<TaskNumber>& tasks) {
  const auto drop = [&](TaskNumber number) {
    run.tasks.edit(number).failure = "The user rejected the plan that it was part of.";
    run.tasks.set_state(number, TaskState::dropped);
  };
  for (const auto number : tasks) {
    const auto* group = run.tasks.group_of(run.tasks[number].recipe);
    if (group != nullptr && !group->has_work) drop(group->number);
    drop(number);
  }
  for (const auto recipe : std::set(run.tasks.unlisted())) {
    const auto* group = run.tasks.group_of(recipe);
    if (group != nullptr && !group->has_work) drop(group->number);
    run.tasks.set_listing_open(recipe, false);
  }
}

}  // namespace

bool is_pending(const Run& run) {
  const auto& spec = run.spec();
  return spec.settings.review.plan && run.record.plan != PlanApproval::given && !spec.preview &&
         spec.kind != RunKind::ask;
}

void hold_unstarted(Run& run) {
  if (!is_pending(run)) return;
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    const auto& task = run.tasks[number];
    const auto& recipe = run.tasks.recipe(task.recipe);
    if (task.base.empty() && !task.is_group && !recipe.research && recipe.parent.empty())
      pilot::hold(run, number, true);
  }
}

bool present(Run& run) {
  const auto is_held = [&](TaskNumber number) { return run.tasks[number].held; };
  if (!is_pending(run) || std::ranges::none_of(run.tasks.in(TaskState::waiting), is_held)) {
    withdraw(run);
    return false;
  }
  if (run.record.plan == PlanApproval::awaited || run.record.scheduler.wanted) return true;
  run.record.plan = PlanApproval::awaited;
  const auto tasks = held_tasks(run);
  run.log(LogKind::warning, fmt::format("a plan of {} waits for your approval:{}\n`afresh approve` "
                                        "starts it, and `afresh reject TEXT` sends it back.",
                                        counted(tasks.size(), "task"), outline_of(run, tasks)));
  return true;
}

void withdraw(Run& run) {
  if (run.record.plan == PlanApproval::awaited) run.record.plan = PlanApproval::none;
}

std::string approve(Run& run) {
  require_awaited(run);
  const auto count = held_tasks(run).size();
  run.record.plan = PlanApproval::given;
  run.record.scheduler.idle_turns = 0;
  pilot::sweep(run);
  if (run.record.ended.tasks == 0) pilot::begin(run, run.spec().pilot);
  run.log(LogKind::event, "the plan is approved");
  return fmt::format("The plan of {} is approved.", counted(count, "task"));
}

std::string reject(Run& run, const std::string& why) {
  require_awaited(run);
  withdraw(run);
  run.log(LogKind::event, "the plan is rejected: " + headline(why, log_line_bytes));
  if (run.spec().kind != RunKind::goal) {
    const Halt pause{RunState::paused, StopCause::none, "its plan was rejected: " + why};
    if (run.record.state == RunState::running) run.halt(pause);
    return "The plan is rejected. With no scheduler to make another, the run is paused: mend its "
           "prompt with `afresh retry --prompt TEXT`, or end it with `afresh cancel`.";
  }
  const auto tasks = held_tasks(run);
  auto& scheduler = run.record.scheduler;
  scheduler.results = {
      "The user rejected your plan, and all of its tasks were dropped. Plan again, with new ids. "
      "The plan was:" +
      outline_of(run, tasks)};
  scheduler.idle_turns = 0;
  scheduler.wanted = true;
  steering::keep(run.record.advice, why);
  drop_plan(run, tasks);
  return "The plan is rejected, and the scheduler will make another.";
}

}  // namespace afresh::plan_approval
