#pragma once
// What an orchestrator asks of a new run, whichever client sent it.

#include <optional>
#include <set>

#include "orchestrator/core/core.h"

namespace afresh {

// Each gives the cause and the fix, or nothing if all is well.
std::optional<std::string> objection_to(const Settings& settings);
std::optional<std::string> objection_to(const RunSpec& spec);

// A name that is neither a run's nor among `reserved`. Empty if the one asked for is taken. A run
// that was stopped before it began gives its name up, so that a corrected command can reuse it.
RunId free_name(const Core& core, const std::set<RunId>& reserved, const StartRun& start);

}  // namespace afresh
