#pragma once
// The scheduler's whole context, built anew for each request and bounded whatever the run's size.

#include "orchestrator/core/run.h"

namespace afresh {

SchedulerOrder scheduler_order(const Run& run);

bool goal_fits_digest(const Run& run);

// The smallest context ceiling that leaves the scheduler room for a useful digest.
std::size_t scheduler_minimum_tokens();

}  // namespace afresh
