#pragma once
// How a task stands, to the reader of a written report.

#include "schemas/wire.h"

namespace afresh {

// In the order in which a reader wants them.
enum class TaskStanding : std::uint8_t { failed, needs_person, open, unverified, verified, set_by };

TaskStanding standing_of(const TaskView& task);

std::uint64_t count_of(const RunStatus& status, TaskStanding standing);

// Verified or not.
std::uint64_t count_done(const RunStatus& status);

}  // namespace afresh
