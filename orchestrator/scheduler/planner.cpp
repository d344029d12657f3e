#include "orchestrator/scheduler/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/limits.h"
#include "common/task_states.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/activity.h"
#include "orchestrator/core/endings.h"
#include "orchestrator/core/intake.h"
#include "orchestrator/core/judging.h"
#include "orchestrator/core/merge_queue.h"
#include "orchestrator/core/ratchet.h"
#include "orchestrator/core/splits.h"
#include "orchestrator/core/task_orders.h"
#include "orchestrator/scheduler/actions.h"
#include "orchestrator/scheduler/digest.h"
#include "orchestrator/scheduler/new_tasks.h"
#include "prompts/goal_summary.h"

namespace afresh::planner {
namespace {

using intake::number_of;

constexpr unsigned max_idle_turns = 12;
constexpr unsigned max_follow_ups = 5;
constexpr unsigned max_retries = 3;
constexpr std::size_t max_calls = 64;

// Carries out one reply's calls. Each returns what the next digest says of it, or throws Mistake.
class Turn {
 public:
  explicit Turn(Run& run) : run_(run) {}

  // The scheduler has asked something, or has a mistake to mend.
  [[nodiscard]] bool needs_follow_up() const { return mistaken_ || asked_; }

  std::string carry_out(const ToolCall& call) {
    const auto name = headline(call.name, 64);
    try {
      return fmt::format("{}: {}", name, std::visit(*this, actions::parse(call)));
    } catch (const Mistake& mistake) {
      mistaken_ = true;
      run_.log(LogKind::event, fmt::format("scheduler: {} refused: {}", name, mistake.what()));
      return fmt::format("{}: error, nothing was done: {}", name, mistake.what());
    }
  }

  std::string operator()(const actions::AddTasks& add) { return add_tasks(run_, add); }
  std::string operator()(const actions::AddEach& add) { return add_each(run_, add); }

  std::string operator()(const actions::AddCheck& add) {
    auto& checks = run_.record.checks;
    if (std::ranges::find(checks, add.command, &GateCheck::command) != checks.end()) {
      return "it is a check already";
    }
    if (names_file(add.command)) {
      throw Mistake("a check of the whole job has no {file}");
    }
    if (checks.size() == limits::checks_per_run) {
      throw Mistake(fmt::format("a run has at most {} checks", limits::checks_per_run));
    }
    checks.push_back({add.command});
    return "added";
  }

  std::string operator()(const actions::ShowTask& show) {
    const auto& task = run_.tasks[number_of(run_, show.id)];
    asked_ = true;
    return fmt::format("{}, after {}\nsummary: {}\nfailure: {}\nbrief: {}", name_of(task.state),
                       counted(task.iterations, "iteration"), task.summary,
                       excerpt(task.failure, limits::summary_bytes),
                       excerpt(order_for(run_, task).brief, limits::summary_bytes));
  }

  std::string operator()(const actions::RetryTask& retry) {
    const auto number = number_of(run_, retry.id);
    const auto& task = run_.tasks[number];
    if (task.state == TaskState::skipped) {
      throw Mistake("it is skipped: retry the task that it waits for, or add a new one");
    }
    if (!is_stuck(task.state) && task.state != TaskState::dropped)
      throw Mistake(fmt::format("{} is {}, not failed", task.id.text, name_of(task.state)));
    if (run_.leases.holder_of(number))
      throw Mistake("it is still stopping; add a new task instead");
    const auto* group = run_.tasks.group_of(task.recipe);
    if (group != nullptr && !takes_members(*group) && group->state != TaskState::dropped) {
      throw Mistake(fmt::format("its group {} has gone on without it; add a new task instead",
                                group->id.text));
    }
    if (task.retries == max_retries) {
      throw Mistake(
          fmt::format("it has had {} retries. Drop it, and try smaller tasks", max_retries));
    }
    refuse_long_brief(run_, retry.brief);
    auto& edited = run_.tasks.edit(number);
    if (!retry.brief.empty()) {
      auto recipe = run_.tasks.recipe(task.recipe);
      recipe.brief = retry.brief;
      recipe.globs.clear();
      recipe.listing = {};
      edited.recipe = run_.tasks.add(std::move(recipe));
    }
    ++edited.retries;
    edited.forgiven = task.iterations;
    run_.log(LogKind::event, retry.brief.empty() ? "retried" : "retried with a new brief", task.id);
    endings::revive(run_, number);
    return task.id.text + " goes on";
  }

  std::string operator()(const actions::DropTask& drop) {
    const auto number = number_of(run_, drop.id);
    if (is_finished(run_.tasks[number].state) || merge_queue::holds(run_, number)) {
      throw Mistake("it is done or landing. Add a task to undo it if need be");
    }
    for (const auto each : splits::with_descendants(run_, run_.tasks[number])) {
      if (!merge_queue::holds(run_, each)) endings::drop(run_, each, drop.reason);
    }
    return drop.id.text + " is dropped";
  }

  std::string operator()(const actions::Note& note) {
    run_.record.scheduler.notes = excerpt(note.text, limits::notes_bytes);
    return "saved";
  }

  std::string operator()(const actions::Wait& /*wait*/) {
    if (!is_busy()) throw Mistake("no task is running. Add tasks, or finish");
    return "waited";
  }

  std::string operator()(const actions::Finish& finish) {
    // Not a mistake to mend: it will be woken when the work has ended.
    if (is_busy()) return "not accepted, as work was still under way";
    if (mistaken_) throw Mistake("an earlier call of this turn failed. Mend that first");
    if (finish.done) require_goal_met();
    const auto summary = excerpt(finish.summary, limits::summary_bytes);
    if (finish.done && judging::is_due(run_)) return ask_judge(summary);
    run_.halt(finish.done ? Halt{RunState::done, StopCause::none, summary}
                          : Halt{RunState::incomplete, StopCause::none,
                                 "the scheduler needs a person: " + summary});
    return "the run ended there, and a person has since resumed it";
  }

 private:
  [[nodiscard]] bool is_busy() const {
    return activity::has_work_left(run_) ||
           (intake::holds_new_tasks(run_) && run_.tasks.open_count() > 0);
  }

  std::string ask_judge(const std::string& summary) {
    if (const auto reason = judging::standing_no(run_)) {
      throw Mistake("the judge has said no to this very result. Add tasks that mend this: " +
                    excerpt(*reason, limits::summary_bytes));
    }
    judging::ask(run_, summary);
    return "a judge was asked to rule on the result. If it said no, add tasks that mend that";
  }

  void require_goal_met() const {
    if (const auto goals = ratchet::goals(run_); !goals.empty()) {
      throw Mistake(fmt::format("`{}` still fails. Add a task that makes it pass", goals.front()));
    }
    for (const auto state : stuck_states) {
      if (run_.tasks.in(state).empty()) continue;
      throw Mistake(fmt::format("task {} is {}. Retry it, or drop it if it is not needed",
                                run_.tasks[*run_.tasks.in(state).begin()].id.text, name_of(state)));
    }
    if (const auto& staged = run_.tasks.in(TaskState::staged); !staged.empty()) {
      throw Mistake(fmt::format("the group {} has not landed. Retry what it waits for, or drop it",
                                run_.tasks.recipe(run_.tasks[*staged.begin()].recipe).group.text));
    }
  }

  Run& run_;
  bool mistaken_ = false;
  bool asked_ = false;
};

}  // namespace

void start(Run& run) {
  if (goal_fits_digest(run)) return;
  add_tasks(run, {{{.id = {std::string(goal_summary_task)},
                    .title = "Summarise the goal",
                    .brief = std::string(prompts::goal_summary),
                    .research = true}}});
}

void wake_on_empty_graph(Run& run) {
  auto& scheduler = run.record.scheduler;
  scheduler.wanted = true;
  if (scheduler.idle_turns < max_idle_turns) return;
  run.halt({RunState::incomplete, StopCause::none,
            fmt::format("the scheduler took {} turns without landing any work", max_idle_turns)});
}

void take_decision(Run& run, const Decided& decided) {
  auto& scheduler = run.record.scheduler;
  if (!activity::has_work_left(run)) ++scheduler.idle_turns;
  ++scheduler.turn;
  Turn turn(run);
  std::vector<std::string> results;
  for (const auto& call :
       std::span(decided.calls).first(std::min(decided.calls.size(), max_calls))) {
    const bool halted = run.record.halt.has_value();
    results.push_back(turn.carry_out(call));
    if (!halted && run.record.halt) break;
  }
  if (decided.calls.size() > max_calls) {
    results.push_back(fmt::format("error: only the first {} calls of a turn count", max_calls));
  }
  if (decided.calls.empty()) {
    results.emplace_back("error: you called no tool, so nothing happened. Reply with a tool call.");
    run.log(LogKind::event, "scheduler: called no tool");
  }
  scheduler.results = std::move(results);
  const bool follow_up = turn.needs_follow_up() || decided.calls.empty();
  scheduler.follow_ups = follow_up ? scheduler.follow_ups + 1 : 0;
  if (follow_up && scheduler.follow_ups <= max_follow_ups) scheduler.wanted = true;
}

}  // namespace afresh::planner
