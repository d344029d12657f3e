#include "orchestrator/core/task_life.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "common/fnv1a.h"
#include "common/lessons.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/check_results.h"
#include "orchestrator/core/endings.h"
#include "orchestrator/core/mistake.h"
#include "orchestrator/core/pilot.h"
#include "orchestrator/core/ratchet.h"
#include "orchestrator/core/rejections.h"
#include "orchestrator/core/reviews.h"
#include "orchestrator/core/splits.h"
#include "orchestrator/core/steering.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::task_life {
namespace {

constexpr unsigned max_stalls = 3;
constexpr unsigned max_losses = 3;
constexpr std::size_t max_lessons_at_once = 16;

bool is_research(const Run& run, const TaskRecord& task) {
  return run.tasks.recipe(task.recipe).research;
}

std::string gist(std::string_view failure) {
  auto line = headline(failure, log_line_bytes);
  if (line.ends_with(':') || line.ends_with('.')) line.pop_back();
  return line;
}

// Without digits: times and process ids differ from one run of a check to the next.
std::uint64_t fingerprint(std::string failure) {
  std::erase_if(failure, [](char c) { return '0' <= c && c <= '9'; });
  return fnv1a(failure);
}

void fail(Run& run, TaskRecord& task, const std::string& why) {
  task.failure = excerpt(fmt::format("{}\n{}", why, task.failure), limits::failure_bytes);
  endings::end(run, task.number, TaskState::failed, gist(why));
}

void note_setback(Run& run, TaskRecord& task) {
  const bool was_escalated = is_escalated(run, task);
  ++task.setbacks;
  if (was_escalated || !is_escalated(run, task)) return;
  // The stronger model gets as many tries as the first had.
  task.stalls = 0;
  run.log_about(task, LogKind::event, "it keeps failing, so --escalate-model takes over");
}

// The iteration did not finish the task. `task.failure` says why. `refuted`: a check or the merge
// queue turned down work that seemed finished.
void try_again(Run& run, TaskRecord& task, bool refuted) {
  const auto print = fingerprint(task.failure);
  const bool same_failure = task.failure_print == 0 || task.failure_print == print;
  task.stalls = !task.progressed && same_failure ? task.stalls + 1 : 0;
  task.failure_print = print;
  task.claimed = false;
  task.step = Step::work;
  if (task.agent_worked && task.iterations > 0 && (refuted || !task.progressed))
    note_setback(run, task);
  if (!run.has_agent()) {
    endings::end(run, task.number, TaskState::failed, gist(task.failure));
  } else if (task.stalls >= max_stalls) {
    fail(run, task, fmt::format("{} iterations in a row made no progress.", max_stalls));
  } else if (task.iterations - task.forgiven >= run.limits().max_iterations) {
    fail(run, task, fmt::format("It reached --max-iterations {}.", run.limits().max_iterations));
  } else {
    const auto when =
        task.iterations == 0 ? "" : fmt::format(" after iteration {}", task.iterations);
    run.log_about(task, LogKind::event, fmt::format("not done{}: {}", when, gist(task.failure)));
    if (task.state != TaskState::running) run.tasks.set_state(task.number, TaskState::ready);
  }
}

// All of the task's work is on the branch.
void conclude(Run& run, TaskRecord& task, std::string_view how, bool refuted = false) {
  const auto unmet = is_the_loop(run, task) ? ratchet::goal_failures(run) : "";
  if (task.claimed && unmet.empty()) {
    task.failure.clear();
    task.hindsight = {};
    endings::end(run, task.number,
                 run.tasks.group_of(task.recipe) ? TaskState::staged : TaskState::done,
                 std::string(how));
    return;
  }
  if (!unmet.empty()) task.failure = excerpt(unmet + task.failure, limits::failure_bytes);
  try_again(run, task, refuted || task.claimed);
}

// The iteration and its own checks are over.
void assess(Run& run, TaskRecord& task, bool refuted = false) {
  if (reopen_if_steered(run, task)) return;
  const bool may_land = task.claimed || (is_the_loop(run, task) && task.progressed);
  const bool in_group = run.tasks.group_of(task.recipe) != nullptr;
  // With no change of its own, a commit may still have a box to tick or a merge to record.
  const bool needs_commit = !in_group && (!task.upstream.empty() || !ticks_of(run, task).empty());
  if (may_land && (task.has_work || needs_commit)) {
    // A loop's work lands even when its claim was refuted.
    if (refuted && task.agent_worked && task.iterations > 0) note_setback(run, task);
    reviews::offer(run, task);
  } else if (is_research(run, task)) {
    conclude(run, task, gist(task.summary));
  } else {
    conclude(run, task, task.landed.empty() ? "changed nothing" : "", refuted);
  }
}

void learn(Run& run, std::span<const std::string> lessons) {
  if (lessons.empty()) return;
  auto known = run.spec().lessons;
  for (const auto& lesson : lessons.first(std::min(lessons.size(), max_lessons_at_once)))
    add_lesson(known, lesson);
  if (known != run.spec().lessons) run.edit_spec().lessons = std::move(known);
}

// False if the task is to go on by itself.
bool split(Run& run, TaskRecord& task, const std::vector<ChildTask>& children) {
  try {
    splits::begin(run, task, children);
  } catch (const Mistake& mistake) {
    task.failure = fmt::format("The split was refused: {}.", mistake.what());
    return false;
  }
  run.log_about(task, LogKind::event, "split into " + counted(children.size(), "task"));
  return true;
}

// It is told of them, and does their part itself.
void take_over_from_children(Run& run, const TaskRecord& parent) {
  const auto& family = run.tasks.family_of(parent);
  if (family.stuck == 0) return;
  for (const auto number : family.members) {
    if (is_stranded(run.tasks[number].state)) run.tasks.set_state(number, TaskState::dropped);
  }
}

void keep_work(Run& run, TaskRecord& task, const Iteration& iteration) {
  if (is_research(run, task)) {
    task.progressed = iteration.notes != task.notes;
  } else {
    task.progressed = iteration.commit != task.commit;
    task.commit = iteration.commit;
    task.has_work = !iteration.same_as_base;
  }
  // An interrupted iteration is never judged, so its progress counts here.
  if (task.progressed) task.stalls = 0;
  task.agent_worked = task.agent_worked || task.step == Step::work;
  task.notes = excerpt(iteration.notes, limits::notes_bytes);
  task.hindsight = {excerpt(iteration.hindsight.trail, limits::trail_bytes),
                    excerpt(iteration.hindsight.reflection, limits::reflection_bytes)};
  task.losses = 0;
  learn(run, iteration.lessons);
  if (task.baseline_known) return;
  task.failed_at_start = iteration.failed_at_start;
  // The interruption may have come before the checks had answered.
  task.baseline_known =
      iteration.ending != Ending::interrupted || iteration.failed_at_start || task.has_work;
}

}  // namespace

CommitId pin_tip(Run& run, std::uint32_t recipe) {
  const auto* group = run.tasks.group_of(recipe);
  if (!group) return run.record.head;
  if (group->commit.empty()) {
    auto& edited = run.tasks.edit(group->number);
    edited.base = edited.commit = run.record.head;
  }
  return group->commit;
}

void start(Run& run, TaskNumber number) {
  auto& task = run.tasks.edit(number);
  const auto tip = pin_tip(run, task.recipe);
  const bool nothing_to_keep =
      task.upstream.empty() && (task.step == Step::exec || task.commit.empty() ||
                                (task.step == Step::work && !task.has_work));
  if (nothing_to_keep && task.commit != tip) {
    task.base = task.commit = tip;
    task.has_work = false;
    // Checks owed to the merge queue would pass for the task's own in a new baseline.
    task.baseline_known = task.baseline_known && !task.extra_checks.empty();
  }
  if (run.tasks.recipe(task.recipe).judges) task.commit = tip;
  if (task.iterations == 0 && task.step == Step::work) {
    run.log_about(task, LogKind::event, task.file.empty() ? "started: " + task.title : "started");
  }
  take_over_from_children(run, task);
  pilot::note_start(run, task);
  run.tasks.set_state(number, TaskState::running);
}

void take_iteration(Run& run, TaskNumber number, const Iteration& iteration) {
  auto& task = run.tasks.edit(number);
  keep_work(run, task, iteration);
  if (iteration.ending == Ending::interrupted || task.state != TaskState::running) return;
  ++task.iterations;
  task.claimed = iteration.ending == Ending::claimed;
  task.summary = excerpt(iteration.summary, limits::summary_bytes);
  task.failure = excerpt(iteration.failure, limits::failure_bytes);
  if (run.spec().kind == RunKind::ask)
    task.answer = excerpt(iteration.answer, limits::answer_bytes);
  if (!iteration.children.empty() && !task.claimed && split(run, task, iteration.children)) return;
  const bool errors_stand = !run.tasks.recipe(task.recipe).source.errors.empty() && !task.has_work;
  if (task.step == Step::exec && task.claimed && errors_stand) {
    task.claimed = false;
    task.failure = "The codemod changed nothing.";
  }
  // Without a claim, checks still tell the next iteration where the work stands.
  const bool worth_checking = task.claimed || (task.progressed && task.step == Step::work);
  if (iteration.ending == Ending::blocked) {
    endings::end(run, number, TaskState::blocked, gist(task.summary));
  } else if (worth_checking && !own_checks(run, task).empty()) {
    task.step = Step::check;
  } else {
    assess(run, task);
  }
}

void take_checks(Run& run, TaskNumber number, const Checked& checked) {
  auto& task = run.tasks.edit(number);
  if (task.state != TaskState::running) return;
  task.losses = 0;
  const bool had_claimed = task.claimed;
  const auto checks = own_checks(run, task);
  const auto failed = std::ranges::find(checked.results, false, &CheckResult::passed);
  if (failed != checked.results.end()) {
    const auto& command = checks.at(static_cast<std::size_t>(failed - checked.results.begin()));
    if (rejections::forgive(run, task, command)) return;  // The other checks run again.
    task.claimed = false;
    task.failure = excerpt(check_results::describe_failure(command, *failed) + "\n" + task.failure,
                           limits::failure_bytes);
  }
  assess(run, task, had_claimed && !task.claimed);
}

bool reopen_if_steered(Run& run, TaskRecord& task) {
  if (!task.claimed || !task.agent_worked || !steering::has_unread(task)) return false;
  task.claimed = false;
  task.step = Step::work;
  task.failure = "The user's latest words came after you had finished. Act on them too.";
  // A nudge causes at most one iteration, so that need not count.
  steering::move_to_brief(task);
  task.forgiven = std::min(task.forgiven + 1, task.iterations);
  run.log_about(task, LogKind::event, "it finished before it was steered, so it goes on");
  return true;
}

void release(Run& run, TaskNumber number) {
  if (run.tasks[number].state == TaskState::running) run.tasks.set_state(number, TaskState::ready);
}

void lose_worker(Run& run, TaskNumber number, const WorkerId& worker) {
  auto& task = run.tasks.edit(number);
  if (task.state != TaskState::running) return;
  if (++task.losses >= max_losses) {
    fail(run, task, fmt::format("{} workers were lost while they ran it.", max_losses));
    return;
  }
  run.log_about(task, LogKind::warning,
                fmt::format("lost worker {}; it goes on elsewhere", worker.text));
  release(run, number);
}

void landed(Run& run, TaskNumber number, const CommitId& commit) {
  auto& task = run.tasks.edit(number);
  const bool only_ticks = !std::exchange(task.has_work, false) && task.upstream.empty();
  task.base = task.commit = run.record.head;
  if (commit.empty()) {
    conclude(run, task, "the branch had this change already");
    return;
  }
  if (task.landed.empty()) task.landing = run.record.landings;
  task.landed = commit;
  run.record.scheduler.idle_turns = 0;
  const auto news =
      (only_ticks ? "changed nothing, and is ticked in " : "landed ") + short_hash(commit);
  if (is_the_loop(run, task)) run.log_about(task, LogKind::event, news);
  conclude(run, task, is_the_loop(run, task) ? "" : news);
}

void send_back(Run& run, TaskNumber number, const std::string& failure) {
  auto& task = run.tasks.edit(number);
  task.failure = excerpt(failure, limits::failure_bytes);
  try_again(run, task, true);
}

void redo_codemod(Run& run, TaskNumber number) {
  auto& task = run.tasks.edit(number);
  task.step = Step::exec;
  // Something else has landed, so this cannot go on for ever.
  ++task.forgiven;
  run.tasks.set_state(number, TaskState::ready);
}

}  // namespace afresh::task_life
