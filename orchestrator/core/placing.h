#pragma once
// Which worker gets which piece of a run's work.

#include <optional>

#include "orchestrator/core/pool.h"
#include "orchestrator/core/run.h"

namespace afresh::placing {

// It takes work, has the run's labels, and is not set aside.
bool may_serve(const Member& member, const Run& run, Time now);

// Some worker other than `worker` may serve the run.
bool has_alternative(const Pool& pool, const Run& run, const WorkerId& worker, Time now);

struct TaskPlace {
  TaskNumber task{};
  const Member* member{};
};

std::optional<TaskPlace> next_task(const Pool& pool, const Run& run, Time now);

// For a gate run or a scheduler's request. `warm` is preferred unless it is running a gate already.
const Member* without_slot(const Pool& pool, const Run& run, const WorkerId& warm, Time now);

}  // namespace afresh::placing
