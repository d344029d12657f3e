#pragma once

#include "orchestrator/core/events.h"
#include "tests/simulation/cluster/timeline.h"

namespace afresh::simulation {

// Adds an event and the core's answer to the trace, if there is one.
void narrate(const Timeline& timeline, const Event& event, const Outcome& outcome);

}  // namespace afresh::simulation
