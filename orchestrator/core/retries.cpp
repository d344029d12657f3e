#include "orchestrator/core/retries.h"

#include <fmt/format.h>

#include "common/task_states.h"
#include "orchestrator/core/endings.h"
#include "orchestrator/core/pilot.h"
#include "orchestrator/core/rejections.h"
#include "orchestrator/core/splits.h"
#include "orchestrator/core/waves.h"

namespace afresh::retries {
namespace {

// A codemod that missed a file reports success, and costs little to run again.
bool was_missed(const Run& run, const TaskRecord& task, const Retry& retry) {
  const auto& recipe = run.tasks.recipe(task.recipe);
  const auto* group = run.tasks.group_of(task.recipe);
  return !retry.exec.empty() && retry.exec != recipe.exec && is_finished(task.state) &&
         !task.file.empty() && !task.has_work && task.landed.empty() && !task.agent_worked &&
         recipe.source.errors.empty() && (group == nullptr || takes_members(*group));
}

// Files that an update brought in may have errors that no task has seen.
void list_errors_again(Run& run, const TaskRecord& group) {
  for (std::uint32_t number = 0; number < run.tasks.recipe_count(); ++number) {
    if (run.tasks.group_of(number) != &group || run.tasks.recipe(number).source.errors.empty())
      continue;
    auto& listing = run.tasks.edit_recipe(number).listing;
    listing.failure.clear();
    listing.fewest_errors = listing.stalls = listing.first_task = 0;
    listing.end_task = run.tasks.size();
    if (const auto& members = run.tasks.family_of(group).members; !members.empty())
      listing.first_task = members.front();
    run.tasks.set_listing_open(number, true);
  }
}

// With no agent to mend the whole, its codemods run again, from the tip.
void start_group_again(Run& run, TaskRecord& group) {
  group.base = group.commit = {};
  group.has_work = false;
  std::erase(group.extra_checks, rejections::no_markers_left());
  for (const auto number : run.tasks.family_of(group).members) {
    if (run.tasks[number].state == TaskState::staged) endings::revive(run, number);
  }
}

void mend_recipes(Run& run, const Retry& retry) {
  auto& spec = run.edit_spec();
  if (!retry.task_check.empty()) spec.task_check = retry.task_check;
  if (!retry.exec.empty()) spec.exec = run.tasks.edit_recipe(0).exec = retry.exec;
  if (retry.prompt.empty()) return;
  if (spec.kind != RunKind::goal) {
    spec.prompt = run.tasks.edit_recipe(0).brief = retry.prompt;
    // Or the file's text would come back at the next resume.
    spec.prompt_file.clear();
    return;
  }
  std::set<std::uint32_t> recipes;
  for (const auto state : stuck_states) {
    for (const auto number : run.tasks.in(state)) recipes.insert(run.tasks[number].recipe);
  }
  for (const auto recipe : recipes) run.tasks.edit_recipe(recipe).brief += "\n\n" + retry.prompt;
}

}  // namespace

void revive_all(Run& run) {
  for (const auto state : stuck_states) {
    for (const auto number : std::set(run.tasks.in(state))) {
      const auto& task = run.tasks[number];
      if (task.is_group && !run.has_agent()) {
        if (rejections::has_had_conflict(task)) start_group_again(run, run.tasks.edit(number));
        list_errors_again(run, task);
      }
      // A child's parent takes over from it.
      if (!splits::is_child(run, task)) endings::revive(run, number);
    }
  }
  waves::try_again(run);
}

std::optional<std::string> objection_to(const Run& run, const Retry& retry) {
  if (!retry.exec.empty() && run.spec().kind != RunKind::each) {
    return "--exec is for a run that was started with --each or its kin. Give --prompt.";
  }
  if (retry.pilot > 0 && run.spec().kind != RunKind::each && run.spec().kind != RunKind::plan) {
    return "--pilot is for a run that was started with --each or --plan. Leave it out.";
  }
  const auto changes = [](const std::string& text, const std::string& old) {
    return !text.empty() && text != old;
  };
  if (run.record.state == RunState::running && run.leases.open() > 0 &&
      (changes(retry.task_check, run.spec().task_check) || changes(retry.exec, run.spec().exec))) {
    return fmt::format("run {} is still running its commands. Let it end or pause it first.",
                       run.id().text);
  }
  return std::nullopt;
}

bool has_work(const Run& run, const Retry& retry) {
  if (run.record.state != RunState::done) return true;
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    if (was_missed(run, run.tasks[number], retry)) return true;
  }
  return false;
}

void take(Run& run, const Retry& retry) {
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    const auto& task = run.tasks[number];
    if (was_missed(run, task, retry)) run.tasks.set_state(number, TaskState::failed);
    if (!retry.exec.empty() && awaits_turn(task.state) && !task.file.empty() && !task.agent_worked)
      run.tasks.edit(number).step = Step::exec;
    if (!is_stuck(task.state)) continue;
    auto& edited = run.tasks.edit(number);
    edited.forgiven = task.iterations;
    edited.effort = {};
    if (!retry.task_check.empty() && !task.agent_worked) edited.baseline_known = false;
    if (task.is_group && !retry.exec.empty() && !run.has_agent()) start_group_again(run, edited);
  }
  mend_recipes(run, retry);
  revive_all(run);
  run.record.opening.clear();
  run.record.ended = {};
  pilot::sweep(run);
  pilot::begin(run, retry.pilot);
}

}  // namespace afresh::retries
