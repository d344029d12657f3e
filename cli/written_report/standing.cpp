#include "cli/written_report/standing.h"

#include <algorithm>

namespace afresh {

TaskStanding standing_of(const TaskView& task) {
  if (task.state == TaskState::failed) return TaskStanding::failed;
  if (task.state == TaskState::blocked || task.awaits_review) return TaskStanding::needs_person;
  if (task.state == TaskState::dropped || task.state == TaskState::skipped ||
      !task.reverted_by.empty()) {
    return TaskStanding::set_by;
  }
  if (task.state != TaskState::done) return TaskStanding::open;
  return task.verified || task.landed.empty() ? TaskStanding::verified : TaskStanding::unverified;
}

std::uint64_t count_of(const RunStatus& status, TaskStanding standing) {
  return static_cast<std::uint64_t>(std::ranges::count(status.tasks, standing, standing_of));
}

std::uint64_t count_done(const RunStatus& status) {
  return count_of(status, TaskStanding::verified) + count_of(status, TaskStanding::unverified);
}

}  // namespace afresh
