#include "orchestrator/core/task_graph.h"

#include <stdexcept>
#include <utility>

namespace afresh {
namespace {

bool is_dead_end(TaskState state) {
  return state == TaskState::failed || state == TaskState::blocked || state == TaskState::dropped ||
         state == TaskState::skipped;
}

std::size_t index_of(TaskState state) {
  return static_cast<std::size_t>(state);
}

}  // namespace

void TaskGraph::restore(RecipeRecord recipe) {
  if (recipe.number != recipes_.size()) throw std::runtime_error("a recipe is missing");
  if (!recipe.globs.empty()) unlisted_.insert(recipe.number);
  recipes_.push_back(std::move(recipe));
}

void TaskGraph::restore(TaskRecord task) {
  if (task.number != size()) throw std::runtime_error("a task is missing");
  numbers_[task.id] = task.number;
  by_state_.at(index_of(task.state)).insert(task.number);
  tasks_.push_back(std::move(task));
}

void TaskGraph::finish_restore() {
  for (TaskNumber number = 0; number < size(); ++number) link(number);
}

std::uint32_t TaskGraph::add(RecipeRecord recipe) {
  const auto number = recipe.number = static_cast<std::uint32_t>(recipes_.size());
  changed_recipes_.insert(number);
  restore(std::move(recipe));
  return number;
}

void TaskGraph::add(TaskRecord task) {
  task.number = size();
  task.state = TaskState::waiting;
  changed_tasks_.insert(task.number);
  restore(std::move(task));
}

void TaskGraph::admit(TaskNumber first) {
  for (auto number = first; number < size(); ++number) link(number);
  for (auto number = first; number < size(); ++number) set_state(number, TaskState::waiting);
}

const RecipeRecord& TaskGraph::recipe(std::uint32_t number) const {
  return recipes_.at(number);
}

std::optional<TaskNumber> TaskGraph::find(const TaskId& id) const {
  const auto found = numbers_.find(id);
  if (found == numbers_.end()) return std::nullopt;
  return found->second;
}

const std::set<TaskNumber>& TaskGraph::in(TaskState state) const {
  return by_state_.at(index_of(state));
}

std::size_t TaskGraph::open_count() const {
  return in(TaskState::waiting).size() + in(TaskState::ready).size() +
         in(TaskState::running).size() + in(TaskState::queued).size();
}

void TaskGraph::mark_listed(std::uint32_t recipe) {
  recipes_.at(recipe).globs.clear();
  unlisted_.erase(recipe);
  changed_recipes_.insert(recipe);
}

TaskRecord& TaskGraph::edit(TaskNumber number) {
  changed_tasks_.insert(number);
  return tasks_.at(number);
}

void TaskGraph::set_state(TaskNumber number, TaskState state) {
  std::vector<std::pair<TaskNumber, TaskState>> moves{{number, state}};
  while (!moves.empty()) {
    auto [moved, to] = moves.back();
    moves.pop_back();
    if (to == TaskState::waiting) to = allowed_state(moved);
    const bool matters =
        to == TaskState::done || is_dead_end(to) != is_dead_end(tasks_[moved].state);
    move(moved, to);
    const auto waiters = dependents_.find(moved);
    if (!matters || waiters == dependents_.end()) continue;
    for (const auto waiter : waiters->second) {
      const auto current = tasks_[waiter].state;
      if (current == TaskState::waiting || current == TaskState::skipped) {
        moves.emplace_back(waiter, TaskState::waiting);
      }
    }
  }
}

void TaskGraph::take_changes(std::vector<Record>& records) {
  for (const auto number : std::exchange(changed_recipes_, {}))
    records.emplace_back(recipes_[number]);
  for (const auto number : std::exchange(changed_tasks_, {})) records.emplace_back(tasks_[number]);
}

TaskState TaskGraph::allowed_state(TaskNumber number) const {
  auto state = TaskState::ready;
  for (const auto awaited : recipe(tasks_[number].recipe).after) {
    if (is_dead_end(tasks_.at(awaited).state)) return TaskState::skipped;
    if (tasks_[awaited].state != TaskState::done) state = TaskState::waiting;
  }
  return state;
}

void TaskGraph::link(TaskNumber number) {
  for (const auto awaited : recipe(tasks_[number].recipe).after) {
    dependents_[awaited].push_back(number);
  }
}

void TaskGraph::move(TaskNumber number, TaskState state) {
  if (tasks_[number].state == state) return;
  by_state_.at(index_of(tasks_[number].state)).erase(number);
  by_state_.at(index_of(state)).insert(number);
  edit(number).state = state;
}

}  // namespace afresh
