#pragma once
// What follows when a task ends, and how one that has ended goes on.

#include <string>

#include "orchestrator/core/run.h"

namespace afresh::endings {

// A task of a group ends `staged`, and is done when the group is.
void end(Run& run, TaskNumber number, TaskState state, const std::string& why);
// Stops it too, and all of its tasks if it is a group. Not for one that the merge queue holds.
void drop(Run& run, TaskNumber number, const std::string& why);

// Lets a task that has ended go on, from its work so far.
void revive(Run& run, TaskNumber number);
// The same, with all of its iterations before it, and straight to its agent.
void go_on_with_agent(Run& run, TaskNumber number);

// The scheduler's next digest tells what became of the task. It is not woken for that.
void note_for_scheduler(Run& run, TaskNumber number);

}  // namespace afresh::endings
