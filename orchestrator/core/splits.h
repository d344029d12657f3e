// `split`: a task hands parts of its job to children, and goes on when they have ended.
#pragma once

#include "orchestrator/core/run.h"

namespace afresh::splits {

bool is_child(const Run& run, const TaskRecord& task);

// How many children the task may have now.
std::uint32_t allowance(const Run& run, const TaskRecord& task);

// Adds the children, and has the task wait for them. Throws Mistake.
void begin(Run& run, TaskRecord& parent, const std::vector<ChildTask>& children);

// The task, and then all below it that have neither finished nor been dropped.
std::vector<TaskNumber> with_descendants(const Run& run, const TaskRecord& task);

// What became of the last of its children.
std::vector<Handover> handovers(const Run& run, const TaskRecord& parent);

}  // namespace afresh::splits
