#pragma once

#include "orchestrator/core/run.h"

namespace afresh {

// Makes a task of each file that a recipe's globs matched.
void add_file_tasks(Run& run, const FilesListed& listed);

}  // namespace afresh
