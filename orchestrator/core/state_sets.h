#pragma once
// The sets of states that the core's rules go by.

#include "common/task_states.h"
#include "schemas/records.h"

namespace afresh {

// Its work is on the branch, or on its group's commit. Only tasks of the same group wait for one of
// a group's tasks, so either lets those that wait for it start.
constexpr bool is_finished(TaskState state) {
  return state == TaskState::done || state == TaskState::staged;
}

// It does not keep the run from being done.
constexpr bool is_settled(TaskState state) {
  return state == TaskState::done || state == TaskState::dropped;
}

// It is stuck, or waits for a task that has come to a dead end.
constexpr bool is_stranded(TaskState state) {
  return is_stuck(state) || state == TaskState::skipped;
}

// Those that wait for it are skipped.
constexpr bool is_dead_end(TaskState state) {
  return is_stranded(state) || state == TaskState::dropped;
}

// It has not ended, and will go on once what it waits for has.
constexpr bool is_open(TaskState state) {
  return !is_dead_end(state) && !is_finished(state);
}

// It is a group that is not whole yet.
inline bool takes_members(const TaskRecord& task) {
  return task.is_group && (task.state == TaskState::waiting || task.state == TaskState::skipped);
}

}  // namespace afresh
