#include "worker/outside/outside_agent.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "prompts/outside_ask_ending.h"
#include "prompts/outside_instructions.h"
#include "prompts/outside_research_ending.h"
#include "prompts/outside_work_ending.h"
#include "worker/agent/context.h"
#include "worker/outside/agent_driver.h"
#include "worker/outside/answer_text.h"
#include "worker/trouble.h"

namespace afresh {
namespace {

// Its window is unknown, so it is told as much as the largest built-in context would be.
constexpr std::size_t spare_tokens = 40'000;

std::string ending_for(const TaskOrder& task) {
  if (task.asks) {
    return fmt::format(prompts::outside_ask_ending, fmt::arg("bytes", limits::answer_bytes));
  }
  return task.research ? fmt::format(prompts::outside_research_ending,
                                     fmt::arg("bytes", limits::summary_bytes))
                       : std::string(prompts::outside_work_ending);
}

// The instructions come last and hold the promise in mid-sentence, so an echo is never a claim.
std::string prompt_for(const Assignment& assignment) {
  const auto ending = ending_for(assignment.task);
  return describe_task(assignment.task, assignment.diffstat, spare_tokens) + "\n\n" +
         fmt::format(prompts::outside_instructions, fmt::arg("ending", trimmed(ending)),
                     fmt::arg("promise", assignment.settings.promise));
}

// An agent that was ended wrote no notes, so the old ones stay, with what it was doing under them.
std::string notes_with_steps(const std::string& notes, const TalkMonitor& monitor) {
  constexpr std::string_view heading =
      "The last agent was ended before it wrote notes. Its last steps:\n";
  const auto steps = monitor.last_steps();
  if (steps.empty()) return notes;
  const auto added = fmt::format("\n\n{}{}", heading, steps);
  const auto old = trimmed(std::string_view(notes).substr(0, notes.find(heading)));
  return std::string(trimmed(excerpt(old, limits::notes_bytes - added.size()) + added));
}

std::string why_unclaimed(const TalkEnd& end, const TalkMonitor& monitor, Duration timeout) {
  if (end.ending == TalkEnding::timed_out) {
    return fmt::format("The agent was stopped after {}.", format_duration(timeout));
  }
  if (end.ending == TalkEnding::fault) return excerpt(end.why, limits::failure_bytes);
  if (end.ending == TalkEnding::cut) return monitor.overflow();
  return "The agent stopped without saying that the task is done.";
}

Attempt judge(const Assignment& assignment, const TalkEnd& end, const TalkMonitor& monitor,
              std::string_view prompt) {
  const auto& task = assignment.task;
  const auto& settings = assignment.settings;
  const bool answered = end.ending == TalkEnding::answered;
  const auto promised = before_promise(end.answer, settings.promise);
  const auto answer = trimmed(promised.value_or(end.answer));
  Attempt attempt{.summary = end_of(answer, limits::summary_bytes),
                  .notes = answer.empty() ? task.notes : end_of(answer, limits::notes_bytes),
                  .lessons = lessons_in(answer, prompt)};
  if (!answered && settings.outside.format != AgentFormat::text) {
    attempt.notes = notes_with_steps(task.notes, monitor);
  }
  const auto blocker = blocker_in(end.answer);
  if (answered && promised && !(task.asks && answer.empty())) {
    attempt.ending = Ending::claimed;
    if (task.asks) attempt.answer = excerpt(answer, limits::answer_bytes);
  } else if (answered && blocker) {
    attempt.ending = Ending::blocked;
    attempt.summary = *blocker;
  } else {
    attempt.failure = why_unclaimed(end, monitor, settings.limits.agent_timeout);
  }
  return attempt;
}

}  // namespace

Attempt run_outside_agent(const Assignment& assignment, ProviderMemory& memory) {
  const auto& settings = assignment.settings;
  TalkMonitor monitor(assignment.desk, settings.outside);
  std::optional<Trouble> trouble;
  try {
    const auto prompt = prompt_for(assignment);
    const auto end = AgentDriver(settings, assignment.shell, assignment.desk, memory)
                         .talk(AgentRole::worker, prompt, monitor, assignment.task.file);
    if (end.ending != TalkEnding::outage) return judge(assignment, end, monitor, prompt);
  } catch (...) {
    trouble = current_trouble(assignment.shell.secrets());
  }
  return {.ending = Ending::interrupted,
          .notes = notes_with_steps(assignment.task.notes, monitor),
          .trouble = std::move(trouble)};
}

}  // namespace afresh
