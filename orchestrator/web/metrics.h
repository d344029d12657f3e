#pragma once

#include <string>

#include "orchestrator/core/core.h"

namespace afresh {

// In Prometheus's text format. docs/cluster.md lists the names.
std::string metrics_of(const Core& core, Time now);

}  // namespace afresh
