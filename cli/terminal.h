#pragma once
// All that afresh prints for people goes through here, so that no text of a model or a command can
// act on the terminal.

#include <string_view>

#include "schemas/work.h"

namespace afresh::terminal {

void print(std::string_view line);  // To stdout: what was asked for.
void say(std::string_view line);    // To stderr: progress and errors.

// An entry of a run's log. Unless `full`, a long one is cut to its first lines.
std::string format(const LogEntry& entry, bool full);

}  // namespace afresh::terminal
