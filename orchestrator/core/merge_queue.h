#pragma once
// Landing. All queued tasks are stacked on the tip and gated as one. On red the queue bisects with
// only what failed, lands the green prefix after a full gate, and then tries the suspect alone.

#include <optional>

#include "orchestrator/core/run.h"

namespace afresh::merge_queue {

// Starts the git job that is due, if there is one.
void advance(Run& run);

void take_stack(Run& run, const Stacked& stacked);

bool needs_gate(const Run& run);
GateOrder gate_order(const Run& run);

// Of the results of gate_order(), those of goals that no further work is coming for.
Gated final_goal_results(const Run& run, const Gated& gated);

// Takes one result for each command of gate_order(). If they show that the fault is the worker's,
// nothing changes and the fault is returned.
std::optional<Trouble> take_gate(Run& run, const Gated& gated);

void take_branch_moved(Run& run);

// The task may be in the batch that is being stacked or gated.
bool holds(const Run& run, TaskNumber task);

}  // namespace afresh::merge_queue
