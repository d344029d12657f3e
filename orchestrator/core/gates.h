#pragma once
// Gate leases: when a run wants one, what it carries, and what its result means.

#include "orchestrator/core/pool.h"
#include "orchestrator/core/run.h"
#include "orchestrator/core/standings.h"

namespace afresh::gates {

// One more could start now.
bool wanted(const Run& run);
// Null if it has to wait. `warm` ran the repository's last gate.
const Member* place(const Pool& pool, const Run& run, const WorkerId& warm, Time now);
// Decides what the lease that is about to be granted will try.
Probe open(Run& run, const Pool& pool, Time now);
// For as long as the lease is open, the same commands on the same commit.
GateOrder order(const Run& run, const LeaseRecord& lease);

bool answers(const LeaseRecord& lease, const Gated& gated);
void take(Run& run, const LeaseRecord& lease, const Gated& gated,
          const Circumstances& circumstances);

// Fills in the checks and the tests.
void describe(const Run& run, RunStatus& status);

}  // namespace afresh::gates
