#pragma once
// A task's life: what each result means for it.

#include <string>

#include "orchestrator/core/run.h"

namespace afresh::task_life {

// The commit that the recipe's tasks start from: the branch's, or their group's. The first call for
// a group fixes what the group builds on.
CommitId pin_tip(Run& run, std::uint32_t recipe);

// A worker is about to get the task.
void start(Run& run, TaskNumber number);

// After these two the task is still `running` if it has a further step to take.
void take_iteration(Run& run, TaskNumber number, const Iteration& iteration);
void take_checks(Run& run, TaskNumber number, const Checked& checked);

// A claim that was made before a person's latest words arrived does not stand: the task has another
// iteration. False if there are none that it has missed.
bool reopen_if_steered(Run& run, TaskRecord& task);

// Its lease ended before the task did.
void release(Run& run, TaskNumber number);

// Its worker died or fell silent.
void lose_worker(Run& run, TaskNumber number, const WorkerId& worker);

// The merge queue's answers. `commit` is empty if the branch had the change already.
void landed(Run& run, TaskNumber number, const CommitId& commit);
void send_back(Run& run, TaskNumber number, const std::string& failure);
void redo_codemod(Run& run, TaskNumber number);

}  // namespace afresh::task_life
