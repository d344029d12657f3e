#include "orchestrator/core/task_graph.h"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace afresh {
namespace {

// Leaves room in an id for a number after it.
constexpr std::size_t id_stem_bytes = 56;

std::size_t index_of(TaskState state) {
  return static_cast<std::size_t>(state);
}

void include(std::set<std::uint32_t>& numbers, std::uint32_t number, bool present) {
  if (present) {
    numbers.insert(numbers.end(), number);  // Most come in order.
  } else {
    numbers.erase(number);
  }
}

void tally(auto& count, bool present) {
  count = present ? count + 1 : count - 1;
}

}  // namespace

void TaskGraph::restore(RecipeRecord recipe) {
  if (recipe.number != recipes_.size()) throw std::runtime_error("a recipe is missing");
  // The first release had no other mark of an open listing.
  if (!recipe.globs.empty()) recipe.listing.open = true;
  if (recipe.listing.open) {
    unlisted_.insert(recipe.number);
    if (!recipe.group.empty()) ++families_[recipe.group].listings;
  }
  recipes_.push_back(std::move(recipe));
}

void TaskGraph::restore(TaskRecord task) {
  if (task.number != size()) throw std::runtime_error("a task is missing");
  append(std::move(task));
  stored_tasks_ = size();
}

void TaskGraph::append(TaskRecord task) {
  numbers_[task.id] = task.number;
  if (const auto& head = head_of(task); !head.empty())
    families_[head].members.push_back(task.number);
  index(task, true);
  tasks_.push_back(std::move(task));
  awaited_.emplace_back();
}

void TaskGraph::finish_restore() {
  for (TaskNumber number = 0; number < size(); ++number) link(number);
  for (TaskNumber number = 0; number < size(); ++number) {
    const auto& task = tasks_[number];
    if (task.state == TaskState::waiting && !task.to_merge.empty()) set_state(number, task.state);
  }
}

std::uint32_t TaskGraph::add(RecipeRecord recipe) {
  const auto number = recipe.number = recipe_count();
  changed_recipes_.insert(number);
  restore(std::move(recipe));
  return number;
}

void TaskGraph::add(TaskRecord task) {
  task.number = size();
  task.state = TaskState::waiting;
  append(std::move(task));
}

void TaskGraph::admit(TaskNumber first) {
  for (auto number = first; number < size(); ++number) link(number);
  for (auto number = first; number < size(); ++number) set_state(number, TaskState::waiting);
}

std::optional<TaskNumber> TaskGraph::find(const TaskId& id) const {
  const auto found = numbers_.find(id);
  if (found == numbers_.end()) return std::nullopt;
  return found->second;
}

const std::set<TaskNumber>& TaskGraph::in(TaskState state) const {
  return by_state_.at(index_of(state));
}

TaskId TaskGraph::free_id(const std::string& wanted) const {
  TaskId id{wanted};
  const auto stem = wanted.substr(0, id_stem_bytes);
  const auto* prefix = TaskId{stem + "-1"}.valid() ? stem.c_str() : "task";
  for (int clash = 2; !id.valid() || find(id); ++clash)
    id.text = fmt::format("{}-{}", prefix, clash);
  return id;
}

const RecipeRecord& TaskGraph::recipe(std::uint32_t number) const {
  return recipes_.at(number);
}

std::size_t TaskGraph::open_count() const {
  return in(TaskState::waiting).size() + in(TaskState::ready).size() +
         in(TaskState::running).size() + in(TaskState::queued).size() +
         in(TaskState::staging).size() + in(TaskState::reviewing).size();
}

std::size_t TaskGraph::unsettled_count() const {
  return size() - in(TaskState::done).size() - in(TaskState::dropped).size();
}

const Family& TaskGraph::family_of(const TaskRecord& head) const {
  static const Family none;
  const auto found = families_.find(head.id);
  return found == families_.end() ? none : found->second;
}

const TaskRecord* TaskGraph::group_of(std::uint32_t recipe) const {
  const auto number = find(recipes_.at(recipe).group);
  return number ? &tasks_[*number] : nullptr;
}

TaskState TaskGraph::state_allowed_by(const RecipeRecord& recipe) const {
  auto state = TaskState::ready;
  for (const auto awaited : recipe.after) {
    if (is_dead_end(tasks_.at(awaited).state)) return TaskState::skipped;
    if (!is_finished(tasks_[awaited].state)) state = TaskState::waiting;
  }
  return state;
}

void TaskGraph::set_listing_open(std::uint32_t recipe, bool open) {
  if (unlisted_.contains(recipe) == open) return;
  auto& edited = edit_recipe(recipe);
  edited.listing.open = open;
  edited.globs.clear();
  include(unlisted_, recipe, open);
  const auto* group = group_of(recipe);
  if (!group) return;
  tally(families_[group->id].listings, open);
  if (may_wake(group->number)) set_state(group->number, TaskState::waiting);
}

TaskRecord& TaskGraph::edit(TaskNumber number) {
  if (number < stored_tasks_) changed_tasks_.insert(number);
  return tasks_.at(number);
}

RecipeRecord& TaskGraph::edit_recipe(std::uint32_t number) {
  changed_recipes_.insert(number);
  return recipes_.at(number);
}

void TaskGraph::set_state(TaskNumber number, TaskState state) {
  std::vector<std::pair<TaskNumber, TaskState>> moves{{number, state}};
  const auto wake = [&](TaskNumber waiter) {
    if (may_wake(waiter)) moves.emplace_back(waiter, TaskState::waiting);
  };
  while (!moves.empty()) {
    auto [moved, to] = moves.back();
    moves.pop_back();
    const auto& task = tasks_[moved];
    if (to == TaskState::waiting) to = allowed_state(moved);
    const bool must_merge = to == TaskState::ready && !task.to_merge.empty();
    include(mergeable_, moved, must_merge);
    const auto from = task.state;
    move(moved, must_merge ? TaskState::waiting : to);
    if (is_open(from) && is_open(to)) continue;
    if (const auto head = find(head_of(task)); head && from != to) wake(*head);
    const auto waiters = dependents_.find(moved);
    if (from == to || waiters == dependents_.end()) continue;
    for (const auto waiter : waiters->second) wake(waiter);
  }
}

void TaskGraph::take_changes(Outcome& outcome) {
  for (; stored_tasks_ < size(); ++stored_tasks_)
    outcome.new_tasks.push_back(&tasks_[stored_tasks_]);
  auto& records = outcome.records;
  for (const auto number : std::exchange(changed_recipes_, {}))
    records.emplace_back(recipes_[number]);
  for (const auto number : std::exchange(changed_tasks_, {})) records.emplace_back(tasks_[number]);
}

void TaskGraph::Awaited::count(TaskState state, bool present) {
  if (is_open(state)) tally(open, present);
  if (is_dead_end(state)) tally(dead_ends, present);
}

// A child's parent answers for it to their group.
const TaskId& TaskGraph::head_of(const TaskRecord& task) const {
  const auto& its = recipe(task.recipe);
  return its.parent.empty() ? its.group : its.parent;
}

TaskState TaskGraph::allowed_state(TaskNumber number) const {
  const auto& task = tasks_[number];
  const auto& family = family_of(task);
  const auto& awaited = awaited_[number];
  if (awaited.dead_ends > 0 || (task.is_group && family.stuck > 0)) return TaskState::skipped;
  const bool waits = task.held || awaited.open > 0 || family.open > 0 || family.listings > 0;
  return waits ? TaskState::waiting : TaskState::ready;
}

bool TaskGraph::may_wake(TaskNumber number) const {
  return tasks_[number].state == TaskState::waiting || tasks_[number].state == TaskState::skipped;
}

void TaskGraph::link(TaskNumber number) {
  for (const auto awaited : recipe(tasks_[number].recipe).after) {
    dependents_[awaited].push_back(number);
    awaited_[number].count(tasks_.at(awaited).state, true);
  }
}

void TaskGraph::move(TaskNumber number, TaskState state) {
  const auto from = tasks_[number].state;
  if (from == state) return;
  index(tasks_[number], false);
  edit(number).state = state;
  index(tasks_[number], true);
  const auto waiters = dependents_.find(number);
  if (waiters == dependents_.end() || (is_open(from) && is_open(state))) return;
  for (const auto waiter : waiters->second) {
    awaited_[waiter].count(from, false);
    awaited_[waiter].count(state, true);
  }
}

void TaskGraph::index(const TaskRecord& task, bool present) {
  include(by_state_.at(index_of(task.state)), task.number, present);
  const bool finishes =
      task.is_group || !task.upstream.empty() || !recipe(task.recipe).parent.empty();
  if (finishes && task.state == TaskState::ready) include(urgent_, task.number, present);
  const auto& head = head_of(task);
  if (head.empty()) return;
  if (is_open(task.state)) tally(families_[head].open, present);
  if (is_stranded(task.state)) tally(families_[head].stuck, present);
}

}  // namespace afresh
