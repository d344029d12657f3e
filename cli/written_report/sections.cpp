#include "cli/written_report/sections.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "cli/answer.h"
#include "cli/gate_report.h"
#include "cli/homecoming.h"
#include "cli/next_steps.h"
#include "cli/run_facts.h"
#include "cli/task_report.h"
#include "cli/written_report/standing.h"
#include "common/limits.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

using namespace document;

constexpr std::size_t file_patch_bytes = 64 * limits::kib;
constexpr std::size_t all_patch_bytes = 2 * limits::mib;
constexpr std::size_t most_unfolded = 12;
constexpr std::size_t unfolded_patch_bytes = 4 * limits::kib;
constexpr std::size_t most_examples = 10;

Tone tone_of(const TaskView& task) {
  const auto standing = standing_of(task);
  if (standing == TaskStanding::failed) return Tone::bad;
  if (standing == TaskStanding::needs_person) return Tone::warn;
  return standing == TaskStanding::open || standing == TaskStanding::set_by ? Tone::plain
                                                                            : Tone::good;
}

std::string badge_of(const TaskView& task) {
  if (task.awaits_review) return "in review";
  return task.reverted_by.empty() ? std::string(name_of(task.state)) : "reverted";
}

std::string remark_on(const TaskView& task) {
  std::vector<std::string> facts;
  if (!task.landed.empty()) {
    facts = {task.verified ? "verified" : "unverified", short_hash(task.landed)};
  } else if (task.state == TaskState::done && !task.research) {
    facts = {"changed nothing"};
  }
  if (task.iterations > 0) facts.push_back(counted(task.iterations, "iteration"));
  if (task.busy >= std::chrono::seconds(1)) facts.push_back(format_duration(task.busy));
  if (task.spent.micro_usd > 0) facts.push_back(format_usd(task.spent.micro_usd));
  return fmt::format("{}", fmt::join(facts, " · "));
}

std::string left_out(std::size_t all, std::size_t shown, std::string_view lister) {
  if (shown >= all) return {};
  return fmt::format("{} more are left out here; {} lists them all.", format_count(all - shown),
                     lister);
}

// Whole lines from its start.
std::string cut(std::string_view patch) {
  if (patch.size() <= file_patch_bytes) return std::string(patch);
  const auto end = patch.rfind('\n', file_patch_bytes);
  const auto kept = end > file_patch_bytes / 2 ? std::min(end, file_patch_bytes) : file_patch_bytes;
  return fmt::format("{}\n[... cut: afresh diff shows the rest ...]", patch.substr(0, kept));
}

}  // namespace

void ReportSections::add(std::vector<Passage>& passages, std::string label, std::string_view text,
                         Style style) const {
  if (trimmed(text).empty()) return;
  passages.push_back({std::move(label), excerpt(trimmed(text), bounds_.text_bytes), style});
}

void ReportSections::add_unlanded(Entry& entry, const TaskView& task) const {
  if (const auto work = material_.unlanded.find(task.id); work != material_.unlanded.end())
    add(entry.passages, "Work that has not landed", work->second, Style::diff);
}

Entry ReportSections::need_of(const TaskView& task) const {
  Entry entry{task.awaits_review ? "review" : "question", Tone::warn, task.id.text, task.title};
  add(entry.passages, "", task.summary);
  add_unlanded(entry, task);
  const auto commands = task.awaits_review
                            ? fmt::format("afresh approve {0} {1}\nafresh reject {0} {1} TEXT",
                                          context_.flags, task.id.text)
                            : fmt::format("afresh answer {} {} TEXT", context_.flags, task.id.text);
  add(entry.passages, "To reply", commands, Style::output);
  return entry;
}

Section ReportSections::needs() const {
  Section section{"Needs a person"};
  if (!takes_replies(status_)) return section;
  auto& entries = section.entries;
  for (const auto& task : status_.tasks) {
    if (standing_of(task) == TaskStanding::needs_person && entries.size() < bounds_.notable)
      entries.push_back(need_of(task));
  }
  section.footnote = left_out(count_of(status_, TaskStanding::needs_person), entries.size(),
                              "afresh status --json");
  if (awaits_plan_approval(status_)) {
    auto& plan = *entries.insert(entries.begin(), {"plan", Tone::warn, "", "Approve the plan"});
    add(plan.passages, "To reply",
        fmt::format("afresh approve {0}\nafresh reject {0} TEXT", context_.flags), Style::output);
  }
  for (auto& entry : entries | std::views::take(most_unfolded)) entry.unfolded = true;
  return section;
}

Section ReportSections::goal() const {
  const auto& spec = status_.spec;
  const auto& settings = spec.settings;
  Section section{spec.kind == RunKind::ask ? "Question" : "Goal"};
  add(section.passages, "", spec.prompt);
  if (const auto& plan = spec.source.plan)
    add(section.passages, "Plan", fs::path(plan->path).filename().string(), Style::name);
  add(section.passages, "For each of", fmt::format("{}", fmt::join(spec.globs, " ")), Style::name);
  add(section.passages, "Codemod", spec.exec, Style::output);
  add(section.passages, "To be judged by", settings.review.judge);
  if (const auto& model = settings.model) add(section.passages, "Model", model->name, Style::name);
  // Only a preset's name, as a command of the user's own may hold its key.
  add(section.passages, "Agent", settings.outside.name, Style::name);
  return section;
}

Section ReportSections::answer() const {
  Section section{"Answer"};
  if (status_.spec.kind == RunKind::ask) add(section.passages, "", whole_answer(status_));
  return section;
}

Section ReportSections::checks() const {
  Section section{.heading = "Checks", .literal = true};
  for (const auto& check : status_.checks) {
    auto tone = check.state == CheckState::green ? Tone::good : Tone::plain;
    if (check.state == CheckState::goal) tone = Tone::bad;
    section.entries.push_back({lower_case(word_for(check.state)), tone, "", check.command,
                               check.flaky ? "flaky" : "on the branch"});
  }
  if (!status_.spec.task_check.empty())
    section.entries.push_back({"each task", Tone::plain, "", status_.spec.task_check});
  return section;
}

Section ReportSections::tests() const {
  Section section{.heading = "Tests", .literal = true};
  if (!reads_tests(status_)) return section;
  const auto& all = status_.tests;
  for (const auto& glob : all.unmatched | std::views::take(bounds_.notable))
    section.entries.push_back({"fails", Tone::bad, "", glob, "must pass, and matches no test"});
  auto notable = all.notable;
  std::ranges::stable_sort(notable, {}, &TestView::standing);
  for (const auto& test : notable | std::views::take(bounds_.notable)) {
    Entry entry{"flaky", Tone::warn, test.report, test.name,
                test.standing == TestStanding::set_aside ? "set aside" : "must pass"};
    if (test.standing == TestStanding::goal)
      entry = {"fails", Tone::bad, test.report, test.name, "must pass"};
    if (test.standing == TestStanding::red) entry = {"red", Tone::plain, test.report, test.name};
    section.entries.push_back(std::move(entry));
  }
  section.footnote = fmt::format("On the branch: {}.", counts_of(all));
  return section;
}

Section ReportSections::causes() const {
  Section section{"Failures by cause"};
  const auto groups = failures_by_cause(
      status_, [](const TaskView& task) { return task.state == TaskState::failed; });
  for (const auto& group : groups | std::views::take(bounds_.notable)) {
    Entry entry{counted(group.size(), "task"), Tone::bad, "", group.front()->cause};
    std::string names;
    for (const auto* task : group | std::views::take(most_examples))
      names += fmt::format("[{}] {}\n", task->id.text, legible_line(task->title));
    if (group.size() > most_examples)
      names += fmt::format("and {} more", format_count(group.size() - most_examples));
    add(entry.passages, "", names);
    add(entry.passages, group.size() > 1 ? "The first failure" : "The failure",
        group.front()->failure, Style::output);
    entry.unfolded = section.entries.empty();
    section.entries.push_back(std::move(entry));
  }
  section.footnote = left_out(groups.size(), section.entries.size(), "afresh status --json");
  return section;
}

Section ReportSections::next() const {
  Section section{status_.head == status_.spec.base ? "Next" : "Taking the work"};
  if (status_.head != status_.spec.base) {
    add(section.passages, "The branch", status_.spec.branch, Style::name);
    add(section.passages, "Its commits",
        short_hash(status_.spec.base) + ".." + short_hash(status_.head), Style::name);
  }
  add(section.passages, "What to type", next_commands(status_, context_), Style::output);
  return section;
}

Entry ReportSections::entry_of(const TaskView& task) const {
  Entry entry{badge_of(task), tone_of(task), task.id.text, task.title, remark_on(task)};
  const auto standing = standing_of(task);
  // What needs a person has been told in full above.
  if (standing == TaskStanding::needs_person && takes_replies(status_)) return entry;
  add(entry.passages, "", task.summary);
  if (task.state != TaskState::done)
    add(entry.passages, "Why it is not done", task.failure, Style::output);
  add(entry.passages, "Reverted by the task", task.reverted_by.text, Style::name);
  if (!task.unlanded.empty() && task.state != TaskState::done)
    add(entry.passages, "Its work is kept in", unlanded_ref(status_.run, task.id), Style::name);
  add_unlanded(entry, task);
  entry.unfolded = status_.tasks.size() <= most_unfolded && standing != TaskStanding::failed;
  return entry;
}

Section ReportSections::tasks() const {
  Section section{"Tasks"};
  if (makes_branch(status_.spec) && count_done(status_) > 0)
    section.remark = "A task is verified if a check failed without its work and passed with it.";
  Tasks order;
  order.reserve(status_.tasks.size());
  for (const auto& task : status_.tasks) order.push_back(&task);
  std::ranges::stable_sort(order, {}, [](const TaskView* task) { return standing_of(*task); });
  for (const auto* task : order | std::views::take(bounds_.entries))
    section.entries.push_back(entry_of(*task));
  section.footnote = left_out(order.size(), section.entries.size(), "afresh status --json");
  return section;
}

Section ReportSections::files() const {
  Section section{.heading = "Files changed", .literal = true};
  const auto& change = material_.change;
  std::size_t bytes = 0;
  for (const auto& file : change.files | std::views::take(bounds_.entries)) {
    const auto place = section.entries.size();
    auto& entry = section.entries.emplace_back(
        Entry{.title = replace_all(file.path, "\n", "\\n"),
              .remark = file.binary ? "binary"
                                    : fmt::format("+{} −{}", format_count(file.added),
                                                  format_count(file.removed))});
    if (place >= material_.patches.size() || bytes >= all_patch_bytes) {
      section.remark = "Not every diff is here; afresh diff shows them all.";
    } else if (auto patch = cut(material_.patches[place]); !patch.empty()) {
      bytes += patch.size();
      entry.unfolded = place < most_unfolded && patch.size() <= unfolded_patch_bytes;
      entry.passages.push_back({"", std::move(patch), Style::diff});
    }
  }
  section.footnote = left_out(change.file_count, section.entries.size(), "afresh diff");
  return section;
}

}  // namespace afresh
