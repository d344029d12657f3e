#pragma once

#include <string>

#include "schemas/wire.h"

namespace afresh {

// The run's plan and progress, as Markdown.
std::string journal_of(const RunStatus& status);

}  // namespace afresh
