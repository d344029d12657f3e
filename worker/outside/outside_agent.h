#pragma once

#include "worker/attempt.h"

namespace afresh {

// One iteration of --agent COMMAND: a new process that reads the prompt on stdin.
Attempt run_outside_agent(const Assignment& assignment);

}  // namespace afresh
