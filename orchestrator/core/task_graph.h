#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "orchestrator/core/events.h"

namespace afresh {

// A run's tasks, what they wait for, and which of them have changed since they were last stored.
// References to tasks and recipes stay valid. No call but finish_restore() visits every task.
class TaskGraph {
 public:
  // Restoring takes recipes and tasks in the order of their numbers.
  void restore(RecipeRecord recipe);
  void restore(TaskRecord task);
  void finish_restore();

  // These two set the number. A task waits for its recipe's `after`, which may name tasks that are
  // yet to be added; admit() then works out the states of all tasks from `first` on.
  std::uint32_t add(RecipeRecord recipe);
  void add(TaskRecord task);
  void admit(TaskNumber first);

  [[nodiscard]] TaskNumber size() const { return static_cast<TaskNumber>(tasks_.size()); }
  [[nodiscard]] const TaskRecord& operator[](TaskNumber number) const { return tasks_.at(number); }
  [[nodiscard]] const RecipeRecord& recipe(std::uint32_t number) const;
  [[nodiscard]] std::optional<TaskNumber> find(const TaskId& id) const;
  [[nodiscard]] const std::set<TaskNumber>& in(TaskState state) const;

  // Waiting, ready, running or queued.
  [[nodiscard]] std::size_t open_count() const;

  // The recipes whose files have yet to become tasks.
  [[nodiscard]] const std::set<std::uint32_t>& unlisted() const { return unlisted_; }
  void mark_listed(std::uint32_t recipe);

  // For any field but `state`.
  TaskRecord& edit(TaskNumber number);

  // Also readies, skips or revives whatever waits for the task. Given `waiting`, the task takes the
  // state that those it waits for allow.
  void set_state(TaskNumber number, TaskState state);

  void take_changes(std::vector<Record>& records);

 private:
  [[nodiscard]] TaskState allowed_state(TaskNumber number) const;
  void link(TaskNumber number);
  void move(TaskNumber number, TaskState state);

  std::deque<RecipeRecord> recipes_;
  std::deque<TaskRecord> tasks_;
  std::map<TaskId, TaskNumber> numbers_;
  std::map<TaskNumber, std::vector<TaskNumber>> dependents_;
  std::array<std::set<TaskNumber>, static_cast<std::size_t>(TaskState::skipped) + 1> by_state_;
  std::set<std::uint32_t> unlisted_;
  std::set<std::uint32_t> changed_recipes_;
  std::set<TaskNumber> changed_tasks_;
};

}  // namespace afresh
