#pragma once
// When the scheduler agent is woken, and what its decisions do to the run.

#include "orchestrator/core/run.h"

namespace afresh::planner {

void start(Run& run);

// Ends the run instead, if many such turns have landed nothing.
void wake_on_empty_graph(Run& run);

void take_decision(Run& run, const Decided& decided);

}  // namespace afresh::planner
