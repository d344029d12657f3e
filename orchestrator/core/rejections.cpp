#include "orchestrator/core/rejections.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text/some_of.h"
#include "common/text/text.h"
#include "orchestrator/core/task_life.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::rejections {
namespace {

constexpr std::size_t max_extra_checks = 16;
constexpr std::size_t max_paths_named = 20;
constexpr std::size_t intent_bytes = 600;

// The task must pass this itself before it queues again. The oldest debts lapse first.
void owe(TaskRecord& task, const Command& check) {
  auto& owed = task.extra_checks;
  std::erase(owed, check);
  owed.push_back(check);
  if (owed.size() > max_extra_checks) owed.erase(owed.begin());
}

// From here on the task works on `commit`, which holds both the tip and its own work.
void move_onto(const CommitId& tip, TaskRecord& task, const CommitId& commit) {
  task.base = tip;
  task.commit = commit;
}

}  // namespace

// git labels the two sides with their commits, which tells these markers from any in a test file.
Command no_markers_left() {
  return {"! git grep -nE '^(<{7}|>{7}) [0-9a-f]{40}'"};
}

bool has_had_conflict(const TaskRecord& task) {
  return std::ranges::count(task.extra_checks, no_markers_left()) > 0;
}

void broke_gate(Run& run, const BatchEntry& culprit, const std::vector<Command>& failed,
                const std::string& failure) {
  auto& task = run.tasks.edit(culprit.task);
  const bool merged = task.base != run.record.head;
  move_onto(run.record.head, task, culprit.commit);
  // A loop has the queue to itself, so it keeps nobody waiting by trying again there.
  if (!is_the_loop(run, task)) {
    for (const auto& check : failed) owe(task, check);
  }
  task_life::send_back(
      run, culprit.task,
      fmt::format("The change breaks a check: {}{}", failure,
                  merged ? "Other work has landed meanwhile, and is now in your files too." : ""));
}

void conflicts(Run& run, const Placement& placement) {
  auto& task = run.tasks.edit(placement.task);
  if (!task.agent_worked) {
    task_life::redo_codemod(run, placement.task);
    return;
  }
  std::string intents;
  for (const auto& id : placement.rivals) {
    const auto number = run.tasks.find(id);
    if (!number) continue;
    const auto& rival = run.tasks[*number];
    if (!rival.reverted_by.empty()) continue;
    for (const auto& check : own_checks(run, rival)) owe(task, check);
    intents += fmt::format("\nTask {} landed first. It was asked: {}\nIt reported: {}", id.text,
                           excerpt(order_for(run, rival).brief, intent_bytes),
                           excerpt(rival.summary, intent_bytes));
  }
  auto own = task.upstream.empty() ? task.commit : task.upstream;
  // A revert has had no commit of its own until now.
  if (own.empty()) own.text = placement.commit.text + "^2";
  move_onto(placement.onto, task, placement.commit);
  owe(task, no_markers_left());
  task_life::send_back(
      run, placement.task,
      fmt::format("The change conflicts with work that has landed, in {}.\nThe files now hold both "
                  "sides, between conflict markers where they clash. Keep the intent of both, and "
                  "remove the markers. A binary file, or one that a side deleted, gets no markers: "
                  "compare `git show {}:PATH` with `git show {}:PATH`.{}",
                  some_of(placement.paths, max_paths_named), placement.onto.text, own.text,
                  intents));
}

bool forgive(const Run& run, TaskRecord& task, const Command& check) {
  const auto owes = [&](const TaskRecord& one) {
    return std::ranges::count(one.extra_checks, check) > 0;
  };
  if (!has_had_conflict(task) || check == no_markers_left() || !owes(task)) return false;
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    const auto& rival = run.tasks[number];
    if (rival.reverted_by.empty() || owes(rival)) continue;
    if (std::ranges::count(own_checks(run, rival), check) == 0) continue;
    std::erase(task.extra_checks, check);
    return true;
  }
  return false;
}

void touched_protected(Run& run, const Placement& placement) {
  task_life::send_back(
      run, placement.task,
      fmt::format(
          "The change was refused because it touches a protected path: {}.\nPut each back as "
          "it was (`git checkout {} -- PATH`, or delete it if it is new), and solve the task "
          "another way.",
          some_of(placement.paths, max_paths_named), run.tasks[placement.task].base.text));
}

}  // namespace afresh::rejections
