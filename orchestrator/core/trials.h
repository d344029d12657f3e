#pragma once
// What the merge queue's next gate run has to try.

#include "orchestrator/core/run.h"

namespace afresh::merge_queue {

// One command of a gate run.
struct Trial {
  Command command;
  std::optional<std::size_t> check;  // Its place in the gate. Empty for a task's own.
  bool required{};
};

// How many of the batch's entries it covers.
std::size_t gated_length(const BatchRecord& batch);

std::vector<Trial> next_trials(const Run& run);

// The command is among those that set off the last bisection.
bool failed_before(const BatchRecord& batch, const Trial& trial);

}  // namespace afresh::merge_queue
