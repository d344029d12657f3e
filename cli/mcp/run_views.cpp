#include "cli/mcp/run_views.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "cli/answer.h"
#include "cli/gate_report.h"
#include "cli/homecoming.h"
#include "cli/run_facts.h"
#include "cli/task_lookup.h"
#include "common/errors.h"
#include "common/task_states.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t tasks_in_status = 5;
constexpr std::size_t tasks_in_page = 15;
constexpr std::size_t line_bytes = 160;
constexpr std::size_t reason_bytes = 1500;
constexpr std::size_t checks_bytes = 700;
constexpr std::size_t answer_bytes = 2000;
constexpr std::size_t footer_bytes = 100;

bool is_unverified(const TaskView& task) {
  return !task.landed.empty() && !task.verified;
}

std::string label(const TaskView& task) {
  return fmt::format("[{}] {}{}: {}", task.id.text,
                     task.awaits_review ? "waits for the user's review" : name_of(task.state),
                     is_unverified(task) ? ", unverified" : "",
                     headline(task.title, line_bytes / 2));
}

std::string task_line(const TaskView& task) {
  const auto& news = task.state == TaskState::failed ? task.cause : task.summary;
  return label(task) + (trimmed(news).empty() ? "" : " - " + headline(news, line_bytes)) + "\n";
}

std::string counts_line(const RunStatus& status) {
  std::map<TaskState, std::size_t> counts;
  for (const auto& task : status.tasks) ++counts[task.state];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts)
    parts.push_back(fmt::format("{} {}", format_count(count), name_of(state)));
  auto line = counts.empty() ? "No tasks yet." : fmt::format("Tasks: {}.", fmt::join(parts, ", "));
  if (const auto count = std::ranges::count_if(status.tasks, is_unverified); count > 0) {
    line += fmt::format(" No check verified {} of those that landed.", count);
  }
  return line + "\n";
}

// All of a small run's; of a large one's, the first that need attention.
std::string notable_tasks(const RunStatus& status) {
  std::string text;
  std::size_t listed = 0;
  for (const auto& task : status.tasks) {
    const bool notable = is_stuck(task.state) || task.awaits_review;
    if (status.tasks.size() > tasks_in_status && !notable) continue;
    if (++listed > tasks_in_status) return text + "list_tasks has the rest.\n";
    text += task_line(task);
  }
  return text;
}

std::string approval_line(const RunStatus& status) {
  const bool plan = awaits_plan_approval(status);
  const bool work = std::ranges::any_of(status.tasks, &TaskView::awaits_review);
  if (!takes_replies(status) || (!plan && !work)) return {};
  return fmt::format(
      "{} waits for the user, who alone can answer: `afresh approve --run {}`, or `afresh "
      "reject`.\n",
      plan ? "The plan" : "Finished work", status.run.text);
}

std::string branch_line(const RunStatus& status, const std::string& fetch_command) {
  if (!makes_branch(status.spec)) return {};
  const auto branch = headline(status.spec.branch, line_bytes);
  if (status.head == status.spec.base) return fmt::format("Nothing has landed on {}.\n", branch);
  return fmt::format(
      "The branch {} holds {}..{}.{}\n", branch, short_hash(status.spec.base),
      short_hash(status.head),
      fetch_command.empty() ? "" : fmt::format(" `{}` brings it here.", fetch_command));
}

std::string cost_line(const RunStatus& status) {
  return fmt::format(
      "Spent: {} tokens in, {} out{}, {}.\n", format_count(status.spent.input_tokens),
      format_count(status.spent.output_tokens),
      has_cost(status) ? ", " + format_usd(status.spent.micro_usd) : "", time_taken(status));
}

std::size_t character_start(std::string_view text, std::size_t at) {
  const auto continues = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U; };
  at = std::min(at, text.size());
  while (at > 0 && at < text.size() && continues(text[at])) --at;
  return at;
}

}  // namespace

std::string status_view(const RunStatus& status, const std::string& fetch_command) {
  auto text = fmt::format("Run {} is {}{}{}\n", status.run.text, name_of(status.state),
                          status.reason.empty() ? "." : ": ",
                          excerpt(trimmed(status.reason), reason_bytes));
  for (const auto& hold : status.holds | std::views::take(2)) {
    text += fmt::format("Waiting {} for the provider: {}\n", format_duration(hold.remaining),
                        headline(hold.why, line_bytes));
  }
  text += approval_line(status) + branch_line(status, fetch_command) + cost_line(status);
  const auto answer = status.spec.kind == RunKind::ask ? whole_answer(status) : "";
  text += counts_line(status);
  if (answer.empty()) {
    text +=
        notable_tasks(status) + excerpt(trimmed(text_of(checks_part(status), false)), checks_bytes);
  } else {
    text += answer.size() <= answer_bytes
                ? "Answer:\n" + answer
                : "The start of what read_answer has:\n" + page_of(answer, 0, answer_bytes);
  }
  return excerpt(trimmed(text), view_bytes);
}

std::string tasks_view(const RunStatus& status, std::string_view state, std::size_t offset) {
  std::string text;
  std::size_t count = 0;
  for (const auto& task : status.tasks) {
    if (!state.empty() && name_of(task.state) != state) continue;
    if (count >= offset && count - offset < tasks_in_page) text += task_line(task);
    ++count;
  }
  text += counted(count, "task") + " in all.";
  if (count > offset + tasks_in_page)
    text += fmt::format(" For more, give offset={}.", offset + tasks_in_page);
  return excerpt(text, view_bytes);
}

std::string task_view(const RunStatus& status, const std::string& name, std::size_t offset) {
  const auto* task = find_task(status, name);
  if (task == nullptr) {
    throw SettingsError(fmt::format("run {} has no task '{}'. list_tasks shows their ids.",
                                    status.run.text, headline(name, line_bytes)));
  }
  auto text = fmt::format("{} ({})\n", label(*task), counted(task->iterations, "iteration"));
  if (!task->landed.empty()) text += fmt::format("It landed as {}.\n", short_hash(task->landed));
  if (!task->reverted_by.empty())
    text += fmt::format("The task {} has undone that.\n", task->reverted_by.text);
  if (!task->unlanded.empty()) {
    text += fmt::format("Work that has not landed: {}\n", unlanded_ref(status.run, task->id));
  }
  const auto add = [&](std::string_view heading, std::string_view body) {
    if (!trimmed(body).empty()) text += fmt::format("{}:\n{}\n", heading, trimmed(body));
  };
  add(task->answer.empty() ? "Summary" : "Answer",
      task->answer.empty() ? task->summary : task->answer);
  add("Failure", task->failure);
  add("Notes", task->notes);
  return page_of(trimmed(text), offset);
}

std::string page_of(std::string_view text, std::size_t offset, std::size_t bytes) {
  const auto start = character_start(text, offset);
  if (start == text.size() && offset > 0) return "That is past the end.";
  if (text.size() - start <= bytes) return std::string(text.substr(start));
  const auto end = character_start(text, start + bytes - footer_bytes);
  return fmt::format("{}\n[{} more bytes: give offset={}]", text.substr(start, end - start),
                     text.size() - end, end);
}

}  // namespace afresh
