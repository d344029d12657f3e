#pragma once
// What several views of a run must agree on.

#include <string>

#include "schemas/wire.h"

namespace afresh {

// At least "1s".
std::string time_taken(const RunStatus& status);

// Its models have a price, so `spent` holds what they cost.
bool has_cost(const RunStatus& status);

bool is_failed_update(const TaskView& task);

// It has not ended for good, so a person's answer or review can still move it.
bool takes_replies(const RunStatus& status);

// Only a status with an overview can tell.
bool awaits_plan_approval(const RunStatus& status);

// All that wait for a person, of which an overview lists only the first.
std::uint64_t count_needs(const Overview& overview);

}  // namespace afresh
