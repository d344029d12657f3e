#pragma once
// The ways in which the merge queue sends a task back to its loop, and what the task is told.

#include "orchestrator/core/run.h"

namespace afresh::rejections {

// The task must pass `failed` itself before it queues again.
void broke_gate(Run& run, const BatchEntry& culprit, const std::vector<Command>& failed,
                const std::string& failure);
void conflicts(Run& run, const Placement& placement);
void touched_protected(Run& run, const Placement& placement);

// Lets the task off a check that it owes to a task that has since been reverted, as only bringing
// that change back could pass it. False if it is no such check.
bool forgive(const Run& run, TaskRecord& task, const Command& check);

// The check that a task owes after a conflict.
Command no_markers_left();
bool has_had_conflict(const TaskRecord& task);

}  // namespace afresh::rejections
