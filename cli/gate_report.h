#pragma once
// What the gate knows, in words.

#include <string>

#include "cli/view/line.h"
#include "schemas/wire.h"

namespace afresh {

std::string_view word_for(CheckState state);
bool reads_tests(const RunStatus& status);
std::string counts_of(const TestsView& tests);

Lines checks_part(const RunStatus& status);

}  // namespace afresh
