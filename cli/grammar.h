#pragma once

#include <string>
#include <vector>

namespace afresh {

// Parses the arguments and runs the verb that they name. Throws SettingsError, or what the verb
// does.
int run_verb(std::vector<std::string> arguments);

}  // namespace afresh
