// The limits on a run's tokens, cost and time.
#pragma once

#include "orchestrator/core/run.h"

namespace afresh::caps {

// Replaces the lease's allowance with room for its next request. While there is none the lease
// waits for others to return theirs, and is stopped once none will. `burst` is what it has spent
// since it last reported, if that was in this tick. It gets twice that, so that a quick model does
// not wait for the store every few requests.
void renew(Run& run, LeaseNumber number, const Allowance& need, const Allowance& burst);

void pass_time(Run& run, Duration passed);

// By the tasks so far, one more could not finish, or would keep a running one from finishing.
bool too_near_for_new_task(const Run& run);

// Stops a run that cannot go on, once its leases have returned what they hold and queued work has
// landed.
void mind(Run& run);

}  // namespace afresh::caps
