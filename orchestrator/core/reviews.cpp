#include "orchestrator/core/reviews.h"

#include <fmt/format.h>

#include "common/limits.h"
#include "common/text/some_of.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/briefs.h"
#include "orchestrator/core/endings.h"
#include "orchestrator/core/judging.h"
#include "orchestrator/core/merge_queue.h"
#include "orchestrator/core/steering.h"
#include "orchestrator/core/task_life.h"

namespace afresh::reviews {
namespace {

constexpr unsigned max_silences = 3;
constexpr std::size_t max_named = 8;

void move_to(Run& run, const TaskRecord& task, TaskState state) {
  if (task.state != state) run.tasks.set_state(task.number, state);
}

// The same step is taken again, by another fresh context.
void take_silence(Run& run, TaskRecord& task, const std::string& reason) {
  const bool judges = run.tasks.recipe(task.recipe).judges;
  const auto what = fmt::format("the {} gave no verdict", judges ? "judge" : "reviewer");
  if (++task.stalls < max_silences) {
    run.log(LogKind::warning, what + ", and is asked again", task.id);
    return;
  }
  task.failure = fmt::format("However often it was asked, {}.\n{}", what, reason);
  endings::end(run, task.number, TaskState::failed, what);
  if (judges) run.halt({RunState::incomplete, StopCause::none, what});
}

}  // namespace

void offer(Run& run, TaskRecord& task) {
  const auto& rules = run.spec().settings.review;
  const bool in_group = run.tasks.group_of(task.recipe) != nullptr;
  if (rules.agent && task.reviewed != task.commit) {
    task.step = Step::review;
    if (task.state != TaskState::running) move_to(run, task, TaskState::ready);
  } else if (in_group) {
    // A person sees the group's tasks as the one change that they are.
    move_to(run, task, TaskState::staging);
  } else if (!rules.human || task.approved == task.commit) {
    move_to(run, task, TaskState::queued);
  } else if (task.state != TaskState::reviewing) {
    run.tasks.set_state(task.number, TaskState::reviewing);
    run.log_about(task, LogKind::warning, "waits for your review");
  }
}

bool has_passed(const Run& run, const TaskRecord& task) {
  const auto& rules = run.spec().settings.review;
  return (!rules.agent || task.reviewed == task.commit) &&
         (!rules.human || task.approved == task.commit);
}

void waive(TaskRecord& task) {
  task.reviewed = task.approved = task.commit;
}

void take_ruling(Run& run, TaskNumber number, const Ruling& ruling) {
  auto& task = run.tasks.edit(number);
  if (task.state != TaskState::running) return;
  task.losses = 0;
  const bool accepted = ruling.verdict == Verdict::accepted;
  const auto reason = excerpt(trimmed(ruling.reason), limits::failure_bytes);
  if (!accepted && ruling.verdict != Verdict::rejected) {
    take_silence(run, task, reason);
  } else if (run.tasks.recipe(task.recipe).judges) {
    judging::take_ruling(run, task, accepted, reason);
  } else if (accepted) {
    task.reviewed = task.commit;
    run.log_about(task, LogKind::event, "the reviewer accepts it");
    if (!task_life::reopen_if_steered(run, task)) offer(run, task);
  } else {
    task_life::send_back(
        run, number, fmt::format("The reviewer rejects the change: {}\n{}", reason, task.failure));
  }
}

void approve(Run& run, TaskRecord& task) {
  task.approved = task.commit;
  run.log_about(task, LogKind::event, "approved");
  offer(run, task);
}

void reject(Run& run, TaskRecord& task, const std::string& why) {
  // A person who asks for a change is owed an attempt at it, whatever the limits.
  task.forgiven = task.iterations;
  task.stalls = 0;
  // The failure lasts for one iteration, and the objection must outlast it.
  steering::keep(task.advice, why);
  task_life::send_back(run, task.number, "The user rejects the change: " + why);
}

void apply_new_rules(Run& run) {
  for (const auto state :
       {TaskState::ready, TaskState::reviewing, TaskState::queued, TaskState::staging}) {
    for (const auto number : std::set(run.tasks.in(state))) {
      const auto& task = run.tasks[number];
      const bool finished = state != TaskState::ready ||
                            (task.step == Step::review && !run.tasks.recipe(task.recipe).judges);
      if (!finished || (state == TaskState::queued && has_passed(run, task))) continue;
      if (merge_queue::let_go(run, number)) offer(run, run.tasks.edit(number));
    }
  }
}

void remind(Run& run) {
  std::vector<std::string> ids;
  const auto& waiting = run.tasks.in(TaskState::reviewing);
  if (waiting.empty()) return;
  ids.reserve(waiting.size());
  for (const auto number : waiting) ids.push_back(run.tasks[number].id.text);
  run.log(LogKind::warning,
          fmt::format("{} {} for your review: {}", counted(ids.size(), "task"),
                      ids.size() == 1 ? "waits" : "wait", some_of(ids, max_named)));
}

std::string claim_of(const Run& run, const TaskRecord& task) {
  if (run.tasks.recipe(task.recipe).judges) return task.notes;
  if (task.claimed) return account_of(run, task);
  return "This is one step of a longer job, and is not meant to finish it. Rule on what it does, "
         "and not on what is left to do.\n" +
         task.summary;
}

}  // namespace afresh::reviews
