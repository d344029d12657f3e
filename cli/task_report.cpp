#include "cli/task_report.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "cli/homecoming.h"
#include "common/task_states.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t max_listed = 12;
constexpr std::size_t max_examples = 3;
constexpr std::size_t max_detail_lines = 3;
constexpr std::size_t line_bytes = 200;

template <class Test>
Tasks tasks_where(const RunStatus& status, Test test) {
  Tasks tasks;
  for (const auto& task : status.tasks) {
    if (test(task)) tasks.push_back(&task);
  }
  return tasks;
}

Lines heading(std::string_view text, std::size_t count) {
  return {Line(), Line(text, Ink::bold).add(fmt::format(" ({})", format_count(count)))};
}

Lines paragraph(std::string_view text, Ink ink = Ink::plain) {
  return {Line(), Line().hang().add(text, ink)};
}

void count_rest(Lines& lines, std::size_t all) {
  if (all <= max_listed) return;
  lines.emplace_back(
      fmt::format("  ... and {} more, which --json lists", format_count(all - max_listed)),
      Ink::dim);
}

template <class Describe>
Lines listing(std::string_view name, const Tasks& tasks, Describe describe,
              std::size_t left_out = 0) {
  if (tasks.empty()) return {};
  auto lines = heading(name, tasks.size() + left_out);
  for (const auto* task : tasks | std::views::take(max_listed)) append(lines, describe(*task));
  count_rest(lines, tasks.size() + left_out);
  return lines;
}

Line label(const TaskView& task, Line start = Line("  ")) {
  start.add("[" + task.id.text + "]", Ink::cyan).add(" ").hang();
  return start.add(headline(task.title, line_bytes));
}

// The line, and under it the text's first lines.
Lines with_detail(Line line, std::string_view text, std::size_t indent) {
  Lines lines{std::move(line)};
  const auto pieces = filled_lines(text);
  for (const auto& piece : pieces | std::views::take(max_detail_lines))
    lines.push_back(Line().pad_to(indent).hang().add(headline(piece, line_bytes)));
  return lines;
}

Lines with_summary(const TaskView& task) {
  return with_detail(label(task), task.summary, 4);
}

Ink ink_of(TaskState state) {
  if (state == TaskState::failed) return Ink::red;
  return state == TaskState::blocked ? Ink::yellow : Ink::plain;
}

Lines undone_lines(const RunId& run, const TaskView& task) {
  constexpr std::size_t indent = 11;
  const auto state = Line("  ").add(name_of(task.state), ink_of(task.state)).pad_to(indent);
  auto lines = with_detail(label(task, state),
                           task.state == TaskState::blocked ? task.summary : task.failure, indent);
  if (!task.unlanded.empty()) {
    lines.push_back(
        Line().pad_to(indent).add("its work is kept in " + unlanded_ref(run, task.id), Ink::dim));
  }
  return lines;
}

// Empty unless some tasks failed alike.
Lines causes_part(const RunStatus& status) {
  const auto causes =
      failures_by_cause(status, [](const TaskView& task) { return is_stuck(task.state); });
  if (causes.empty() || causes.front().size() == 1) return {};
  auto lines = heading("Failures by cause", causes.size());
  for (const auto& tasks : causes | std::views::take(max_listed)) {
    const auto count = fmt::format("  {:>6}  ", format_count(tasks.size()));
    lines.push_back(Line(count, Ink::red).hang().add(tasks.front()->cause));
    std::vector<std::string> names;
    for (const auto* task : tasks | std::views::take(max_examples))
      names.push_back(label(*task, {}).text());
    if (names.size() < tasks.size()) names.emplace_back("...");
    lines.push_back(Line()
                        .pad_to(count.size())
                        .hang()
                        .add(fmt::format("{}", fmt::join(names, ", ")), Ink::dim));
  }
  count_rest(lines, causes.size());
  return lines;
}

// Takes them out of `tasks` if they would crowd out the rest, and says how many they are.
template <class Test>
Lines count_apart(Tasks& tasks, std::string_view what, Test test, std::size_t left_out = 0) {
  if (tasks.size() <= max_listed) return {};
  const auto count =
      left_out + std::erase_if(tasks, [&](const TaskView* task) { return test(*task); });
  return count == 0 ? Lines() : paragraph(fmt::format("{}: {}", what, counted(count, "task")));
}

Lines undone_part(const RunStatus& status) {
  auto undone = tasks_where(status, [](const auto& task) {
    return task.state != TaskState::done && !task.awaits_review;
  });
  auto counts = count_apart(
      undone, "Waiting for the rest of their group",
      [](const TaskView& task) { return task.state == TaskState::queued && !task.group.empty(); });
  append(counts, count_apart(
                     undone, "Not started",
                     [](const TaskView& task) {
                       return has_not_started(task.state, task.iterations, !task.unlanded.empty());
                     },
                     status.left_out.value_or(LeftOut{}).not_started));
  // What needs a person comes first.
  std::ranges::sort(undone, {}, [](const TaskView* task) {
    return std::tuple(!is_stuck(task->state), task->unlanded.empty(),
                      task->state != TaskState::running, task);
  });
  auto lines = listing("Not done", undone,
                       [&](const TaskView& task) { return undone_lines(status.run, task); });
  append(lines, causes_part(status));
  append(lines, counts);
  return lines;
}

}  // namespace

std::vector<Tasks> failures_by_cause(const RunStatus& status, bool (*test)(const TaskView&)) {
  std::map<std::string, Tasks> by_cause;
  for (const auto* task : tasks_where(status, test)) by_cause[task->cause].push_back(task);
  std::vector<Tasks> causes;
  causes.reserve(by_cause.size());
  for (auto& [cause, tasks] : by_cause) causes.push_back(std::move(tasks));
  std::ranges::stable_sort(causes, std::greater{}, &Tasks::size);
  return causes;
}

Lines tasks_part(const RunStatus& status) {
  const auto left_out = status.left_out.value_or(LeftOut{});
  // A group stands for its tasks.
  const auto landed = tasks_where(status, [](const auto& task) {
    return !task.landed.empty() && task.group.empty() && task.reverted_by.empty();
  });
  const auto reverted =
      tasks_where(status, [](const auto& task) { return !task.reverted_by.empty(); });
  const auto held = tasks_where(status, [](const auto& task) { return task.awaits_review; });
  std::map<TaskId, std::size_t> members;
  for (const auto& task : status.tasks) ++members[task.group];
  const auto idle = tasks_where(status, [](const auto& task) {
    return task.state == TaskState::done && task.landed.empty() && !task.research;
  });
  const auto answered = tasks_where(status, [](const auto& task) {
    return task.state == TaskState::done && task.research && task.answer.empty();
  });
  auto lines = listing(
      "Landed", landed,
      [&](const TaskView& task) {
        auto line = label(task, Line("  ").add(short_hash(task.landed), Ink::green).add(" "));
        if (members.contains(task.id))
          line.add("  (" + counted(members[task.id], "task") + " as one)", Ink::dim);
        return Lines{line.add(task.verified ? "" : "  (unverified)", Ink::yellow)};
      },
      left_out.landed);
  append(
      lines, listing("Reverted", reverted, [](const TaskView& task) {
        return Lines{label(task).add(fmt::format("  (by [{}])", task.reverted_by.text), Ink::dim)};
      }));
  append(lines,
         listing(
             "Changed nothing", idle, [](const TaskView& task) { return Lines{label(task)}; },
             left_out.changed_nothing));
  append(lines, listing("Answers", answered, with_summary));
  append(lines, listing("Waiting for your review", held, with_summary));
  append(lines, undone_part(status));
  for (const auto& aside : status.aside) {
    append(lines, paragraph(fmt::format("A late result for [{}] was refused, and is kept in {}",
                                        aside.task.text, aside_ref(status.run, aside))));
  }
  if (const auto count =
          left_out.unverified + std::ranges::count(landed, false, &TaskView::verified);
      count > 0) {
    append(lines, paragraph(fmt::format("No check verified {}: none failed without the work and "
                                        "passed with it. Read that work yourself.",
                                        counted(static_cast<std::uint64_t>(count), "landed task")),
                            Ink::yellow));
  }
  return lines;
}

}  // namespace afresh
