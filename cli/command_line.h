#pragma once

#include <string>
#include <vector>

namespace afresh {

// Runs one verb, and returns the exit status. Call once, before any thread exists.
int run_command_line(std::vector<std::string> arguments);

}  // namespace afresh
