#pragma once

#include <string>

#include "schemas/work.h"

namespace afresh {

// What a fresh context is told, whichever agent reads it. The brief is always whole. All the rest
// is trimmed to `spare_tokens`, the longest parts first.
std::string describe_task(const TaskOrder& task, const std::string& diffstat,
                          std::size_t spare_tokens);

}  // namespace afresh
