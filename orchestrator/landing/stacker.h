#pragma once

#include "orchestrator/core/events.h"
#include "orchestrator/landing/vault.h"

namespace afresh {

// Puts each candidate's work on top of the one before, as one commit, without a checkout. Every
// commit in the result is pinned.
Stacked stack_candidates(const RunRefs& refs, const Stack& stack, const std::stop_token& stop);

}  // namespace afresh
