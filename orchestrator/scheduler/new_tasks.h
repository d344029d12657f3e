#pragma once
// Adding the scheduler's tasks to the graph: all of a call or none. Each throws actions::Mistake.

#include "orchestrator/core/run.h"
#include "orchestrator/scheduler/actions.h"

namespace afresh::planner {

TaskNumber number_of(const Run& run, const TaskId& id);

void require_brief_fits(const Run& run, const std::string& brief);

// These return what the scheduler is told.
std::string add_tasks(Run& run, const actions::AddTasks& add);
std::string add_each(Run& run, const actions::AddEach& add);

}  // namespace afresh::planner
