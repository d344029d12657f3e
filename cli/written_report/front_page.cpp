#include "cli/written_report/front_page.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "cli/homecoming.h"
#include "cli/run_facts.h"
#include "cli/written_report/outcome.h"
#include "cli/written_report/standing.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

using namespace document;

constexpr std::size_t fewest_points = 4;

Tone tone_of(RunState state) {
  if (state == RunState::done) return Tone::good;
  if (state == RunState::incomplete || state == RunState::stopped) return Tone::bad;
  return state == RunState::paused ? Tone::warn : Tone::plain;
}

std::string outcome_of(const RunStatus& status) {
  const auto done = count_done(status);
  auto text = fmt::format("{} of {} {} done.", format_count(done),
                          counted(status.tasks.size(), "task"), done == 1 ? "is" : "are");
  if (const auto failed = count_of(status, TaskStanding::failed); failed > 0)
    text += fmt::format(" {} failed.", format_count(failed));
  if (const auto held = count_of(status, TaskStanding::needs_person); held > 0)
    text += fmt::format(" {} {} a person.", format_count(held), held == 1 ? "needs" : "need");
  if (makes_branch(status.spec) && status.head == status.spec.base) text += " Nothing has landed.";
  if (const auto unverified = count_of(status, TaskStanding::unverified); unverified > 0) {
    text += fmt::format(" No check verified {}, so read that work yourself.",
                        counted(unverified, "landed task"));
  }
  return text;
}

std::string reason_of(const RunStatus& status, std::size_t text_bytes) {
  const auto left = counted(status.tasks.size() - count_done(status), "task") + " not done";
  return status.reason == left ? "" : excerpt(trimmed(status.reason), text_bytes);
}

std::vector<Figure> figures_of(const Material& material) {
  const auto& status = material.status;
  const auto& change = material.change;
  const auto tokens = status.spent.input_tokens + status.spent.output_tokens;
  std::vector<Figure> list{
      {"Cost", cost_of(status), tokens > 0 ? counted(tokens, "token") : ""},
      {"Time", time_taken(status),
       "of " + format_duration(status.spec.settings.limits.max_time) + " allowed"}};
  if (!makes_branch(status.spec)) return list;
  const auto green = std::ranges::count(status.checks, CheckState::green, &CheckView::state);
  list.push_back(
      {"Checks",
       status.checks.empty() ? "none" : fmt::format("{} of {} pass", green, status.checks.size()),
       counted(status.gate_runs, "gate run")});
  list.push_back(
      {"Changed", counted(change.file_count, "file"),
       fmt::format("+{} −{}", format_count(change.added), format_count(change.removed))});
  return list;
}

std::vector<Share> shares_of(const RunStatus& status) {
  std::vector<Share> list{
      {"done", Tone::good, count_done(status)},
      {"waiting for a person", Tone::warn, count_of(status, TaskStanding::needs_person)},
      {"failed", Tone::bad, count_of(status, TaskStanding::failed)},
      {"still to do", Tone::plain, count_of(status, TaskStanding::open)},
      {"dropped, skipped or reverted", Tone::plain, count_of(status, TaskStanding::set_by)}};
  std::erase_if(list, [](const Share& share) { return share.count == 0; });
  return list;
}

std::vector<Curve> curves_of(const Material& material) {
  const auto& status = material.status;
  std::vector<Curve> list;
  if (const auto& points = material.done; points.size() >= fewest_points)
    list.push_back({"Tasks finished over time", format_count(points.back().value), points});
  if (const auto& points = material.spent; points.size() >= fewest_points) {
    const auto top = points.back().value;
    list.push_back(has_cost(status) ? Curve{"Cost over time", format_usd(top), points}
                                    : Curve{"Tokens over time", format_count(top), points});
  }
  return list;
}

std::string footer_of(const RunStatus& status) {
  std::string text = "Written by afresh " AFRESH_VERSION ".";
  if (const auto& overview = status.overview) {
    text += fmt::format(" The run started on {:%Y-%m-%d at %H:%M} UTC.",
                        fmt::gmtime(std::chrono::system_clock::to_time_t(overview->started)));
  }
  return text;
}

}  // namespace

Document front_page(const Material& material, std::size_t text_bytes) {
  const auto& status = material.status;
  return {.run = status.run.text,
          .title = title_of(status.spec),
          .verdict = verdict_of(status),
          .tone = tone_of(status.state),
          .outcome = outcome_of(status),
          .reason = reason_of(status, text_bytes),
          .figures = figures_of(material),
          .shares = shares_of(status),
          .curves = curves_of(material),
          .footer = footer_of(status)};
}

}  // namespace afresh
