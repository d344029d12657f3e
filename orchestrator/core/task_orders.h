#pragma once
// What a worker is told about a task.

#include "orchestrator/core/run.h"

namespace afresh {

// The research task that shortens a goal too long for the scheduler. With it, tasks get the goal.
constexpr std::string_view goal_summary_task = "goal-summary";

TaskOrder order_for(const Run& run, const TaskRecord& task);

// --task-check, the task's `check`, and what the merge queue added.
std::vector<Command> own_checks(const Run& run, const TaskRecord& task);

std::vector<std::string> protected_globs(const Run& run);

// The message of the commit that lands the task.
std::string commit_message(const Run& run, const TaskRecord& task);

}  // namespace afresh
