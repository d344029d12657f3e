#include "orchestrator/core/steering.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/mistake.h"

namespace afresh::steering {
namespace {

constexpr std::size_t max_nudges = 16;

std::string joined(const std::vector<std::string>& advice) {
  return fmt::format("{}", fmt::join(advice, "\n\n"));
}

// A merge of answers is told nothing but those answers.
bool takes_advice(const Run& run, const TaskRecord& task) {
  return run.tasks.recipe(task.recipe).merges.empty();
}

}  // namespace

void advise_run(Run& run, std::string_view text) {
  const auto state = run.record.state;
  if (state == RunState::done || state == RunState::cancelled) {
    throw Mistake(fmt::format("run {} is {}, so there is nothing to steer. Start a new run.",
                              run.id().text, name_of(state)));
  }
  if (!run.has_agent()) {
    throw Mistake(
        fmt::format("run {} has no agent to steer. Mend its codemod with `afresh retry --exec`.",
                    run.id().text));
  }
  const auto message = message_from(text, "the advice", limits::advice_bytes);
  auto& kept = run.record.advice;
  if (!kept.empty() && kept.back() == message) return;
  keep(kept, message);
  run.log(LogKind::event, "steered: " + headline(message, log_line_bytes));
  if (run.spec().kind == RunKind::goal) {
    run.record.scheduler.wanted = true;
    return;
  }
  for (const auto number : run.tasks.in(TaskState::running)) {
    if (run.tasks[number].step == Step::work && takes_advice(run, run.tasks[number]))
      nudge(run, run.tasks.edit(number), NudgeKind::advice, message);
  }
}

std::string message_from(std::string_view text, std::string_view noun, std::size_t max_bytes) {
  auto message = valid_utf8(trimmed(text));
  if (message.empty()) throw Mistake(fmt::format("{} is blank. Give it in quotes.", noun));
  if (message.size() <= max_bytes) return message;
  throw Mistake(
      fmt::format("{} is over {} bytes. Put the detail in a file of the repository, and name it.",
                  noun, format_count(max_bytes)));
}

void keep(std::vector<std::string>& advice, std::string message) {
  advice.push_back(std::move(message));
  while (advice.size() > 1 && joined(advice).size() > limits::advice_bytes)
    advice.erase(advice.begin());
}

void nudge(Run& run, TaskRecord& task, NudgeKind kind, std::string text) {
  if (task.nudges.size() == max_nudges) task.nudges.erase(task.nudges.begin());
  task.nudges.push_back({++task.last_nudge, kind, std::move(text)});
  if (const auto lease = run.leases.holder_of(task.number)) run.transient.nudged.push_back(*lease);
}

void take_seen(TaskRecord& task, std::uint32_t number) {
  std::erase_if(task.nudges, [&](const Nudge& each) { return each.number <= number; });
}

bool has_unread(const TaskRecord& task) {
  return std::ranges::any_of(task.nudges, [](const Nudge& each) { return !each.text.empty(); });
}

void move_to_brief(TaskRecord& task) {
  for (auto& each : std::exchange(task.nudges, {})) {
    if (each.kind == NudgeKind::thought) keep(task.advice, std::move(each.text));
  }
}

std::string advice(const Run& run) {
  return joined(run.record.advice);
}

std::string addendum(const Run& run, const TaskRecord& task) {
  // A goal's advice is for its scheduler, and for the judge of the whole.
  const bool hears_run = run.spec().kind == RunKind::goal ? run.tasks.recipe(task.recipe).judges
                                                          : takes_advice(run, task);
  auto all = hears_run ? run.record.advice : std::vector<std::string>{};
  all.insert(all.end(), task.advice.begin(), task.advice.end());
  return all.empty() ? "" : "\n\nThe user has since added:\n" + joined(all);
}

}  // namespace afresh::steering
