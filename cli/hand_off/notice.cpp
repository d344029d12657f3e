#include "cli/hand_off/notice.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "cli/homecoming.h"
#include "cli/json_parts.h"
#include "cli/run_facts.h"
#include "cli/written_report/document.h"
#include "cli/written_report/outcome.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

using json_parts::Json;
using json_parts::or_null;

constexpr std::size_t most_needs_listed = 20;
// With these, `text` stays within the 2,000 characters that the strictest chat service takes.
constexpr std::size_t most_needs_in_text = 3;
constexpr std::size_t need_title_bytes = 80;

// Chat services read <!channel>, <URL|label> and [label](URL) as markup.
std::string for_chat(std::string_view bytes) {
  const auto line = without_mentions(document::legible_line(bytes));
  return replace_all(replace_all(replace_all(line, "<", "‹"), ">", "›"), "](", "] (");
}

std::string command_for(const Need& need, const std::string& flags) {
  if (need.kind == NeedKind::plan) return "afresh approve " + flags;
  if (need.kind == NeedKind::review)
    return fmt::format("afresh approve {} {}", flags, need.task.text);
  return fmt::format("afresh answer {} {} TEXT", flags, need.task.text);
}

std::string line_for(const Need& need) {
  if (need.kind == NeedKind::plan) return "The plan awaits your approval.";
  const auto name =
      fmt::format("[{}] {}", need.task.text, for_chat(headline(need.title, need_title_bytes)));
  return need.kind == NeedKind::review ? name + " awaits your review."
                                       : name + " asks: " + for_chat(need.text);
}

std::string needs_text(const Overview& overview, const std::vector<Need>& needs,
                       const std::string& flags) {
  std::string text;
  for (const auto& need : needs | std::views::take(most_needs_in_text))
    text += "\n" + line_for(need);
  if (const auto count = count_needs(overview); count > std::min(needs.size(), most_needs_in_text))
    text += fmt::format("\nIn all, {} wait for a person.", format_count(count));
  return needs.empty() ? text : text + "\nNext: " + command_for(needs.front(), flags);
}

Json json_of(const TaskCounts& counts, std::uint32_t total) {
  return {{"total", total},
          {"done", counts.done},
          {"failed", counts.failed},
          {"blocked", counts.blocked},
          {"reviewing", counts.reviewing}};
}

Notice notice_of(const std::string& event, const std::string& text, const RunStatus& status,
                 const std::vector<Need>& needs, const Delivery& delivery,
                 const std::string& flags) {
  const auto overview = status.overview.value_or(Overview{});
  const auto branch = makes_branch(status.spec) ? status.spec.branch : "";
  auto listed = Json::array();
  for (const auto& need : needs | std::views::take(most_needs_listed)) {
    listed.push_back({{"kind", name_of(need.kind)},
                      {"task", or_null(need.task.text)},
                      {"title", need.title},
                      {"text", need.text},
                      {"command", command_for(need, flags)}});
  }
  const Json payload{{"event", event},
                     {"text", text},
                     {"run", status.run.text},
                     {"title", title_of(status.spec)},
                     {"state", name_of(status.state)},
                     {"reason", or_null(status.reason)},
                     {"branch", or_null(branch)},
                     {"head", status.head.text},
                     {"elapsed_ms", status.elapsed.count()},
                     {"usage", json_parts::usage_of(status.spent, has_cost(status))},
                     {"counts", json_of(overview.counts, status.task_count)},
                     {"need_count", count_needs(overview)},
                     {"needs", std::move(listed)},
                     {"pushed_to", or_null(delivery.remote)},
                     {"pull_request", or_null(delivery.pull_request)},
                     {"hand_off_error", or_null(delivery.problem)}};
  // No name here is that of a setting, so the command may run afresh itself.
  return {json_parts::line_of(payload) + "\n",
          {{"AFRESH_NOTICE_EVENT", event},
           {"AFRESH_NOTICE_TEXT", text},
           {"AFRESH_NOTICE_RUN", status.run.text},
           {"AFRESH_NOTICE_STATE", std::string(name_of(status.state))},
           {"AFRESH_NOTICE_BRANCH", branch},
           {"AFRESH_NOTICE_PULL_REQUEST", delivery.pull_request}}};
}

std::string event_of(const RunStatus& status) {
  if (status.cause == StopCause::cap) return "cap";
  if (status.state == RunState::stopped) return "stopped";
  return status.state == RunState::paused ? "paused" : "ended";
}

}  // namespace

std::string without_mentions(std::string_view line) {
  std::string text(line);
  for (const std::string_view mark : {"@", "#", "GH-", "gh-"})
    text = replace_all(text, mark, fmt::format("{}\u2060", mark));
  return text;
}

Notice notice_of_needs(const RunStatus& status, const std::vector<Need>& needs,
                       const std::string& flags) {
  const auto text = fmt::format("afresh: run {} needs you: {}{}", status.run.text,
                                for_chat(title_of(status.spec)),
                                needs_text(status.overview.value_or(Overview{}), needs, flags));
  return notice_of("needs_person", text, status, needs, {}, flags);
}

Notice notice_of_rest(const RunStatus& status, const Delivery& delivery, const std::string& flags) {
  const auto overview = status.overview.value_or(Overview{});
  auto text = fmt::format("afresh: run {} {}: {}\n{} of {} done in {}{}.", status.run.text,
                          verdict_of(status), for_chat(title_of(status.spec)),
                          format_count(overview.counts.done), counted(status.task_count, "task"),
                          time_taken(status), has_cost(status) ? ", for " + cost_of(status) : "");
  if (!trimmed(status.reason).empty() && status.state != RunState::incomplete)
    text += "\n" + for_chat(status.reason);
  if (!delivery.pull_request.empty()) text += "\n" + delivery.pull_request;
  if (!delivery.problem.empty()) text += "\nThe hand-off failed: " + for_chat(delivery.problem);
  text += needs_text(overview, overview.needs, flags);
  return notice_of(event_of(status), text, status, overview.needs, delivery, flags);
}

}  // namespace afresh
