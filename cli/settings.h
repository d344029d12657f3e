#pragma once
// From flags to a run's settings. Each call throws SettingsError.

#include "cli/flags.h"
#include "schemas/work.h"

namespace afresh {

// `settings`, changed by the flags that were given.
Settings with_flags(Settings settings, const SettingsFlags& flags);

// All but the repository, its base and the author.
RunSpec spec_from(const RunFlags& flags, const SettingsFlags& settings, bool on_cluster);

void require_known_sandbox(const std::string& mode);

}  // namespace afresh
