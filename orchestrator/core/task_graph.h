#pragma once

#include <array>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "orchestrator/core/events.h"
#include "orchestrator/core/state_sets.h"

namespace afresh {

// The tasks of a group, or the children of a split. Their head waits until none is open.
struct Family {
  std::vector<TaskNumber> members{};
  std::size_t open{};
  std::size_t stuck{};     // Failed, blocked or skipped.
  std::size_t listings{};  // Open ones, which may yet add members.
};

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
  [[nodiscard]] std::optional<TaskNumber> find(const TaskId& id) const;
  [[nodiscard]] const std::set<TaskNumber>& in(TaskState state) const;

  // `wanted`, or else one like it that no task has.
  [[nodiscard]] TaskId free_id(const std::string& wanted) const;

  [[nodiscard]] std::uint32_t recipe_count() const {
    return static_cast<std::uint32_t>(recipes_.size());
  }
  [[nodiscard]] const RecipeRecord& recipe(std::uint32_t number) const;

  // How many are is_open().
  [[nodiscard]] std::size_t open_count() const;
  // How many are not is_settled().
  [[nodiscard]] std::size_t unsettled_count() const;

  // Ready tasks that finish what was begun, and so go first: children, groups and updates.
  [[nodiscard]] const std::set<TaskNumber>& urgent() const { return urgent_; }

  // Tasks that wait for nothing but their `to_merge`.
  [[nodiscard]] const std::set<TaskNumber>& mergeable() const { return mergeable_; }

  [[nodiscard]] const Family& family_of(const TaskRecord& head) const;

  // The group whose commit the recipe's tasks land on. Null for the branch.
  [[nodiscard]] const TaskRecord* group_of(std::uint32_t recipe) const;

  // What the recipe's `after` allows: ready, waiting or skipped.
  [[nodiscard]] TaskState state_allowed_by(const RecipeRecord& recipe) const;

  // The recipes whose source is yet to become tasks, or may give more.
  [[nodiscard]] const std::set<std::uint32_t>& unlisted() const { return unlisted_; }
  void set_listing_open(std::uint32_t recipe, bool open);

  // For any field but a task's `state`, and those of a recipe that say what waits for what.
  TaskRecord& edit(TaskNumber number);
  RecipeRecord& edit_recipe(std::uint32_t number);

  // Also readies, skips or revives whatever waits for the task. Given `waiting`, the task takes the
  // state that those it waits for allow.
  void set_state(TaskNumber number, TaskState state);

  void take_changes(Outcome& outcome);

 private:
  // Of the tasks in a task's `after`, which may be thousands in a plan.
  struct Awaited {
    std::uint32_t open{};
    std::uint32_t dead_ends{};

    void count(TaskState state, bool present);
  };

  [[nodiscard]] const TaskId& head_of(const TaskRecord& task) const;
  [[nodiscard]] TaskState allowed_state(TaskNumber number) const;
  [[nodiscard]] bool may_wake(TaskNumber number) const;
  void append(TaskRecord task);
  void link(TaskNumber number);
  void move(TaskNumber number, TaskState state);
  void index(const TaskRecord& task, bool present);

  std::deque<RecipeRecord> recipes_;
  std::deque<TaskRecord> tasks_;
  std::map<TaskId, TaskNumber> numbers_;
  std::map<TaskNumber, std::vector<TaskNumber>> dependents_;
  std::deque<Awaited> awaited_;  // One for each task.
  std::map<TaskId, Family> families_;
  std::array<std::set<TaskNumber>, static_cast<std::size_t>(TaskState::reviewing) + 1> by_state_;
  std::set<TaskNumber> urgent_;
  std::set<TaskNumber> mergeable_;
  std::set<std::uint32_t> unlisted_;
  std::set<std::uint32_t> changed_recipes_;
  std::set<TaskNumber> changed_tasks_;  // Of those that have been stored.
  TaskNumber stored_tasks_{};
};

}  // namespace afresh
