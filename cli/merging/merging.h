// Taking a run's result into the branch that the user has checked out.
#pragma once

#include <string>

#include "cli/checkout.h"
#include "schemas/wire.h"

namespace afresh {

// Fast-forwards the branch to the run's head, which must be here, or commits a merge, and updates
// the index and the files. Returns what it did. Throws SettingsError, with nothing changed, if it
// cannot. `update` is the command that brings the user's branch into the run.
std::string merge_run(const Checkout& checkout, const RunStatus& status, const std::string& update);

}  // namespace afresh
