#pragma once

#include <optional>

#include "schemas/wire.h"
#include "worker/secrets.h"

namespace afresh {

// For a catch block: what the orchestrator may know of the exception. Empty for Interrupted.
std::optional<Trouble> current_trouble(const Secrets& secrets);

}  // namespace afresh
