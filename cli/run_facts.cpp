#include "cli/run_facts.h"

#include <algorithm>

#include "common/task_states.h"
#include "common/text/units.h"

namespace afresh {

std::string time_taken(const RunStatus& status) {
  return format_duration(std::max<Duration>(status.elapsed, std::chrono::seconds(1)));
}

bool is_failed_update(const TaskView& task) {
  // A plan's item may well have an id such as update-the-docs.
  constexpr std::string_view stem = "update-";
  const auto& id = task.id.text;
  return is_stuck(task.state) && id.starts_with(stem) &&
         id.find_first_not_of("0123456789", stem.size()) == std::string::npos;
}

bool has_cost(const RunStatus& status) {
  const auto& model = status.spec.settings.model;
  return (model && model->price) || status.spent.micro_usd > 0;
}

bool takes_replies(const RunStatus& status) {
  return status.state != RunState::done && status.state != RunState::cancelled;
}

bool awaits_plan_approval(const RunStatus& status) {
  return status.overview &&
         std::ranges::count(status.overview->needs, NeedKind::plan, &Need::kind) > 0;
}

std::uint64_t count_needs(const Overview& overview) {
  if (overview.needs.empty()) return 0;
  const bool plan = overview.needs.front().kind == NeedKind::plan;
  return std::uint64_t{overview.counts.blocked} + overview.counts.reviewing + (plan ? 1 : 0);
}

}  // namespace afresh
