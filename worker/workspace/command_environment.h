#pragma once

#include "worker/workspace/shell.h"

namespace afresh {

// The variables that a command sees. No model key is among them.
Environment command_environment(const ShellSetting& setting, const Command& command);

// The same, plus the keys that --env names.
Environment agent_environment(const ShellSetting& setting, const Command& command);

}  // namespace afresh
