#include "cli/written_report/standing.h"

#include <algorithm>

namespace afresh {

Standing standing_of(const TaskView& task) {
  if (task.state == TaskState::failed) return Standing::failed;
  if (task.state == TaskState::blocked || task.awaits_review) return Standing::needs_person;
  if (task.state == TaskState::dropped || task.state == TaskState::skipped ||
      !task.reverted_by.empty()) {
    return Standing::set_by;
  }
  if (task.state != TaskState::done) return Standing::open;
  return task.verified || task.landed.empty() ? Standing::verified : Standing::unverified;
}

std::uint64_t count_of(const RunStatus& status, Standing standing) {
  return static_cast<std::uint64_t>(std::ranges::count(status.tasks, standing, standing_of));
}

std::uint64_t count_done(const RunStatus& status) {
  return count_of(status, Standing::verified) + count_of(status, Standing::unverified);
}

}  // namespace afresh
