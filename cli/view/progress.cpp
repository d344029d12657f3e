#include "cli/view/progress.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/run_facts.h"
#include "cli/view/figures.h"
#include "common/agents/agent_traits.h"
#include "common/spend.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t longest_bar = 32;

bool is_near(std::uint64_t used, std::uint64_t cap) {
  return cap > 0 && used >= cap - cap / 5;
}

std::string times(std::size_t count, std::string_view piece) {
  return replace_all(std::string(count, ' '), " ", piece);
}

// The three parts differ in shape too, for a terminal without colour.
Line bar_of(const TaskCounts& counts, std::size_t columns) {
  const std::size_t total = tasks_that_count(counts);
  const std::size_t stuck = counts.failed + counts.blocked + counts.skipped;
  const auto good = columns * counts.done / total;
  const auto bad = columns * (counts.done + stuck) / total - good;
  return Line(times(good, "━"), Ink::green)
      .add(times(bad, "╍"), counts.failed > 0 ? Ink::red : Ink::yellow)
      .add(times(columns - good - bad, "─"), Ink::dim);
}

void add_tasks(Lines& parts, const TaskCounts& counts, std::size_t columns) {
  parts.front()
      .add(bar_of(counts, std::clamp<std::size_t>(columns / 5, 4, longest_bar)))
      .add(fmt::format(" {}/{} done", format_count(counts.done),
                       format_count(tasks_that_count(counts))));
  if (counts.failed > 0) parts.emplace_back(format_count(counts.failed) + " failed", Ink::red);
  if (counts.skipped > 0) parts.emplace_back(format_count(counts.skipped) + " skipped");
}

// A loop has one task, so its measure is its iterations and its checks.
void add_loop(Lines& parts, const RunStatus& status, const Overview& overview) {
  const auto lease = std::ranges::find(overview.leases, LeaseKind::task, &LeaseView::kind);
  const auto most = status.spec.settings.limits.max_iterations;
  if (lease == overview.leases.end()) {
    parts.front().add("between iterations");
  } else {
    parts.front().add(fmt::format("iteration {}", lease->iteration));
    if (lease->iteration <= most) parts.front().add(fmt::format(" of {}", most), Ink::dim);
  }
  if (status.checks.empty()) return;
  const auto green = std::ranges::count(status.checks, CheckState::green, &CheckView::state);
  parts.emplace_back(fmt::format("{}/{} green", green, counted(status.checks.size(), "check")));
}

void add_stage(Lines& parts, const RunStatus& status, std::size_t columns) {
  const auto& overview = status.overview;
  if (!overview) {
    parts.front().add(counted(status.task_count, "task"));
  } else if (!status.begun) {
    parts.front().add("starting");
  } else if (status.spec.kind == RunKind::loop && status.task_count == 1) {
    add_loop(parts, status, *overview);
  } else if (tasks_that_count(overview->counts) == 0) {
    parts.front().add(status.spec.kind == RunKind::goal ? "planning" : "finding tasks");
  } else {
    add_tasks(parts, overview->counts, columns);
  }
  if (overview && overview->stopping) parts.emplace_back("stopping", Ink::yellow);
}

void add_times(Lines& parts, const RunStatus& status) {
  const auto cap = status.spec.settings.limits.max_time;
  if (status.elapsed >= cap - cap / 5) {
    parts.emplace_back(rough_time(status.elapsed) + " of " + rough_time(cap), Ink::yellow);
  } else {
    parts.emplace_back(rough_time(status.elapsed));
  }
  if (!status.overview || status.overview->time_left <= Duration::zero()) return;
  const auto left = status.overview->time_left;
  const auto rounded = left < std::chrono::minutes(2)
                           ? Duration(std::chrono::ceil<std::chrono::seconds>(left))
                           : Duration(std::chrono::round<std::chrono::minutes>(left));
  parts.emplace_back("~" + rough_time(rounded) + " left");
}

void add_spending(Lines& parts, const RunStatus& status) {
  const auto& settings = status.spec.settings;
  const auto& limits = settings.limits;
  const auto spent = amount(status.spent);
  const auto add = [&](const std::string& used, const std::string& cap, bool near) {
    parts.push_back(Line(used, near ? Ink::yellow : Ink::plain)
                        .add(" of " + cap, near ? Ink::yellow : Ink::dim));
  };
  const bool priced = has_cost(status) || reports_cost(settings.outside);
  if (priced) {
    add(format_usd(spent.micro_usd), format_usd(limits.max_micro_usd),
        is_near(spent.micro_usd, limits.max_micro_usd));
  }
  const bool metered = settings.model || reports_usage(settings.outside);
  const bool near = is_near(spent.tokens, limits.max_tokens);
  if (metered && (!priced || near))
    add(rough_count(spent.tokens), rough_count(limits.max_tokens) + " tokens", near);
}

}  // namespace

Lines progress_of(const RunStatus& status, std::size_t columns) {
  Lines parts{Line(status.run.text, Ink::bold).clipped(columns / 3).add(" ")};
  add_stage(parts, status, columns);
  add_times(parts, status);
  add_spending(parts, status);
  return parts;
}

}  // namespace afresh
