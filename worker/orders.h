#pragma once

#include "worker/lease.h"
#include "worker/machine.h"
#include "worker/workspace/cache.h"

namespace afresh {

// Carries out a lease's order and reports until the lease has ended. A fault of this machine goes
// to the orchestrator as Trouble. Throws only if the orchestrator cannot be told.
void carry_out(Lease& lease, const Machine& machine, Cache& cache);

}  // namespace afresh
