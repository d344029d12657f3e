#pragma once

#include "worker/bench.h"

namespace afresh {

// The outer loop: fresh context, work, commit, check, and again, for as long as the orchestrator
// answers each report with a next step.
void run_task(Lease& lease, const Machine& machine, Bench& bench, TaskOrder first);

}  // namespace afresh
