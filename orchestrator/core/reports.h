#pragma once
// What workers' reports, and their silence, do to a run's leases.

#include "orchestrator/core/run.h"
#include "orchestrator/core/standings.h"

namespace afresh::reports {

// The lease is the reporting worker's. A result that does not answer the lease's order is refused.
Reply take(Run& run, const Report& report, const Circumstances& circumstances);

// `suspicious`: the worker died or fell silent, and its task may be the cause.
void lose(Run& run, LeaseNumber number, bool suspicious);

}  // namespace afresh::reports
