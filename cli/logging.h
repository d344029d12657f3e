#pragma once
// Where spdlog's lines go. They are for operators; what users read is in the run's own log.

#include "common/files.h"

namespace afresh {

void log_nowhere();
void log_to_stderr();
void log_to_file(const fs::path& path);

}  // namespace afresh
