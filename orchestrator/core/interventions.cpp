#include "orchestrator/core/interventions.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/brief_room.h"
#include "common/limits.h"
#include "common/task_states.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/endings.h"
#include "orchestrator/core/intake.h"
#include "orchestrator/core/merge_queue.h"
#include "orchestrator/core/plan_approval.h"
#include "orchestrator/core/reverts.h"
#include "orchestrator/core/reviews.h"
#include "orchestrator/core/splits.h"
#include "orchestrator/core/steering.h"
#include "orchestrator/core/task_names.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::interventions {
namespace {

constexpr std::size_t max_remembered = 16;
constexpr std::size_t thought_bytes = 8 * limits::kib;

// Fits "task X ...".
std::string standing_of(const TaskRecord& task) {
  switch (task.state) {
    case TaskState::failed:
      return "has failed";
    case TaskState::dropped:
      return "was dropped";
    case TaskState::queued:
    case TaskState::staging:
      return "is in the merge queue";
    case TaskState::staged:
      return "is finished, and waits for its group";
    case TaskState::reviewing:
      return "waits for your review";
    default:
      return fmt::format("is {}", name_of(task.state));
  }
}

// Each act checks all that it needs before it changes anything.
class Intervener {
 public:
  Intervener(Run& run, const Intervene& request, Time now)
      : run_(run), request_(request), now_(now) {}

  Heeded act() {
    switch (request_.act) {
      case Act::advise:
        return steer(NudgeKind::advice);
      case Act::edit_thought:
        return steer(NudgeKind::thought);
      case Act::fresh:
        return steer(NudgeKind::fresh);
      case Act::answer:
        return answer();
      case Act::add:
        return add();
      case Act::drop:
        return drop();
      case Act::revert:
        return revert();
      case Act::approve:
        return approve();
      case Act::reject:
        return reject();
    }
    throw Mistake("the orchestrator runs an older afresh, which lacks this command. Upgrade it.");
  }

 private:
  Heeded steer(NudgeKind kind) {
    const auto& target = named();
    require_steerable(target);
    const bool wordless = kind == NudgeKind::fresh && trimmed(request_.text).empty();
    std::string text;
    if (!wordless)
      text = kind == NudgeKind::thought ? message("the thought", thought_bytes)
                                        : message("the advice");
    const bool at_work =
        target.state == TaskState::running && target.step == Step::work && run_.active();
    if (wordless && !at_work) {
      return heeded(target, "has no context open, and its next one is fresh in any case.");
    }
    // Only the built-in agent has thoughts that afresh can reach.
    const bool built_in = run_.spec().settings.model.has_value();
    if (kind == NudgeKind::thought && !built_in) kind = NudgeKind::advice;
    if (kind == NudgeKind::fresh && !at_work) kind = NudgeKind::advice;
    auto& task = run_.tasks.edit(target.number);
    if (kind != NudgeKind::thought && !wordless) steering::keep(task.advice, text);
    steering::nudge(run_, task, kind, text);
    log(task, kind == NudgeKind::fresh ? "given a fresh context" : "steered", text);
    if (!at_work) return heeded(task, when_it_is_read(task));
    if (kind == NudgeKind::fresh || !built_in) {
      return heeded(task, fmt::format("keeps its work, and goes on in a fresh context{}.",
                                      wordless ? "" : " that has your words"));
    }
    return heeded(task, kind == NudgeKind::thought ? "goes on from that thought at its next step."
                                                   : "will read that at its next step.");
  }

  Heeded answer() {
    const auto& target = named();
    if (!is_stuck(target.state)) {
      refuse(target, is_open(target.state) ? "and has asked nothing. `afresh steer --task "
                                             "{} TEXT` gives it advice."
                                           : "so it needs no answer.");
    }
    require_agent();
    const auto text = message("the answer");
    auto& task = run_.tasks.edit(target.number);
    steering::keep(task.advice, task.state == TaskState::failed
                                    ? text
                                    : fmt::format("You asked: {}\nThe answer: {}",
                                                  headline(task.summary, log_line_bytes), text));
    log(task, "answered", text);
    endings::go_on_with_agent(run_, task.number);
    return heeded(task, "goes on from its work so far, with your answer.");
  }

  Heeded add() {
    require_branch();
    require_agent();
    Draft draft{.id = new_id(),
                .title = valid_utf8(request_.title),
                .brief = message("the brief", limits::prompt_bytes),
                .check = request_.check};
    if (!brief_fits(draft.brief, run_.spec().settings)) {
      throw Mistake(
          "the brief is too long for the model's context. Put the detail in a file of the "
          "repository, and name it.");
    }
    if (draft.check.size() > limits::command_bytes || draft.check.find('\0') != std::string::npos) {
      throw Mistake(
          fmt::format("--check is over {} bytes. Put it in a script.", limits::command_bytes));
    }
    if (names_file(draft.check))
      throw Mistake("an added task has no {file}. Name the file in --check.");
    draft.after.reserve(request_.after.size());
    for (const auto& id : request_.after) {
      const auto& awaited = run_.tasks[task_named(run_, id.text)];
      if (awaited.state == TaskState::dropped) refuse(awaited, "so nothing can come after it.");
      draft.after.push_back(awaited.id);
    }
    const auto number = run_.tasks.size();
    intake::add_tasks(run_, {std::move(draft)});
    const auto& task = run_.tasks[number];
    log(task, "added", task.title);
    reopen_run();
    if (task.held) return heeded(task, "is added to the plan.");
    for (const auto awaited : run_.tasks.recipe(task.recipe).after) {
      const auto& other = run_.tasks[awaited];
      if (!is_stranded(other.state)) continue;
      return heeded(task, fmt::format("is added, but comes after {}, which {}.", other.id.text,
                                      standing_of(other)));
    }
    return heeded(task, task.state == TaskState::ready
                            ? "is added, and starts in its turn."
                            : "is added, and starts when what it waits for has landed.");
  }

  Heeded drop() {
    const auto& task = named();
    if (task.state == TaskState::done) {
      refuse(task, task.landed.empty() ? "and changed nothing."
                                       : "and has landed. `afresh revert {}` undoes it.");
    }
    if (task.state == TaskState::dropped) refuse(task, "so there is nothing more to do.");
    if (task.state == TaskState::staged) refuse(task, "which can be dropped only as a whole.");
    const auto reason = trimmed(request_.text).empty() ? "" : ": " + message("the reason");
    const bool at_work = task.state == TaskState::running;
    const auto doomed = splits::with_descendants(run_, task);
    for (const auto number : doomed) {
      if (!merge_queue::let_go(run_, number))
        refuse(run_.tasks[number], "and may be landing right now. Try again in a moment.");
    }
    const auto skipped_before = run_.tasks.in(TaskState::skipped).size();
    for (const auto number : doomed)
      endings::drop(run_, number, "The user dropped it" + (reason.empty() ? "." : reason));
    endings::note_for_scheduler(run_, task.number);
    const auto skipped = less(run_.tasks.in(TaskState::skipped).size(), skipped_before);
    auto kept = doomed.size() > 1 ? " with " + counted(doomed.size() - 1, "child task") : "";
    if (task.has_work || at_work)
      kept += fmt::format(", and `afresh diff {}` shows its work so far", task.id.text);
    if (skipped == 0) return heeded(task, fmt::format("is dropped{}.", kept));
    return heeded(task, fmt::format("is dropped{}. That skips {} that waited for it.", kept,
                                    counted(skipped, "task")));
  }

  Heeded revert() {
    require_branch();
    const auto& target = named();
    const auto& task = reverts::add(run_, target);
    reopen_run();
    return heeded(
        task, fmt::format("will undo {}, {} of {}, through the gate.", short_hash(target.landed),
                          is_the_loop(run_, target) ? "the latest commit" : "the commit",
                          target.id.text));
  }

  Heeded approve() {
    if (request_.task.empty()) return {{}, plan_approval::approve(run_)};
    auto& task = in_review();
    reviews::approve(run_, task);
    return heeded(task, "is approved, and lands if it passes the gate.");
  }

  Heeded reject() {
    const auto why = message("the reason");
    if (request_.task.empty()) return {{}, plan_approval::reject(run_, why)};
    auto& task = in_review();
    reviews::reject(run_, task, why);
    return heeded(task, task.state == TaskState::failed
                            ? "is rejected, and has failed, as the run has no agent to mend it."
                            : "goes back to its agent, and comes to you again when it is mended.");
  }

  [[nodiscard]] const TaskRecord& named() const {
    if (request_.task.empty()) throw Mistake("name a task. `afresh status` lists them.");
    const auto& task = run_.tasks[task_named(run_, request_.task)];
    if (!run_.tasks.recipe(task.recipe).judges) return task;
    throw Mistake(
        fmt::format("task {} is a ruling of --judge. `afresh resume --judge PROMPT` changes what "
                    "is asked, and `--judge none` does without.",
                    task.id.text));
  }

  TaskRecord& in_review() {
    const auto& task = named();
    if (task.held && run_.record.plan == PlanApproval::awaited) {
      refuse(task,
             "as part of the plan, which is approved as a whole. Name no task, or leave it out "
             "with `afresh drop {}`.");
    }
    if (task.state != TaskState::reviewing)
      refuse(task, "and is not up for review. `afresh approve --show` lists what is.");
    return run_.tasks.edit(task.number);
  }

  [[nodiscard]] TaskId new_id() const {
    if (request_.task.empty()) return run_.tasks.free_id("added");
    TaskId id{request_.task};
    if (!id.valid()) {
      throw Mistake(fmt::format("an id cannot be '{}'. Use up to 64 letters, digits, '-' and '_'.",
                                headline(id.text, limits::title_bytes)));
    }
    if (run_.tasks.find(id))
      throw Mistake(fmt::format("there is a task {} already. Choose another id.", id.text));
    return id;
  }

  [[nodiscard]] std::string message(std::string_view noun,
                                    std::size_t max_bytes = limits::advice_bytes) const {
    return steering::message_from(request_.text, noun, max_bytes);
  }

  void require_agent() const {
    if (run_.has_agent()) return;
    throw Mistake(fmt::format("run {} has no agent to tell that to. {}", run_.id().text,
                              run_.record.state == RunState::done
                                  ? "Start a new run, with --model or --agent."
                                  : "`afresh resume --agent NAME` gives it one."));
  }

  void require_branch() const {
    if (run_.spec().kind != RunKind::ask) return;
    throw Mistake(
        fmt::format("run {} only answers a question. Name another with --run.", run_.id().text));
  }

  void require_steerable(const TaskRecord& task) const {
    const auto state = task.state;
    if (is_finished(state) || state == TaskState::dropped)
      refuse(task, "so there is nothing to steer. `afresh add TEXT` starts new work.");
    require_agent();
    if (is_stuck(state))
      refuse(task, "so no agent is at it. `afresh answer {} TEXT` has it go on.");
    if (state == TaskState::reviewing && task.claimed)
      refuse(task, "so no agent is at it. `afresh reject {} TEXT` sends it back.");
  }

  [[nodiscard]] std::string when_it_is_read(const TaskRecord& task) const {
    const bool finished = task.state == TaskState::queued || task.state == TaskState::staging;
    if (finished && task.claimed)
      return "has finished its work, and will read that only if the merge queue sends it back.";
    if (!run_.tasks.recipe(task.recipe).exec.empty() && !task.agent_worked)
      return "is a codemod's, and an agent will read that only if the codemod fails.";
    return "will read that in its next context.";
  }

  // A run that is done has work again.
  void reopen_run() {
    auto& record = run_.record;
    record.scheduler.idle_turns = 0;
    if (!record.halt || record.halt->state != RunState::done) return;
    record.halt = Halt{RunState::paused, StopCause::none, "it has been given new work"};
    if (record.state == RunState::running) return;
    record.state = RunState::paused;
    record.rested = now_;
  }

  void log(const TaskRecord& task, std::string_view what, std::string_view text) {
    run_.log_about(
        task, LogKind::event,
        fmt::format("{}{}{}", what, text.empty() ? "" : ": ", headline(text, log_line_bytes)));
  }

  // `{}` in `rest` stands for the task's id.
  [[noreturn]] static void refuse(const TaskRecord& task, std::string_view rest) {
    throw Mistake(fmt::format("task {} {}, {}", task.id.text, standing_of(task),
                              replace_all(rest, "{}", task.id.text)));
  }

  static Heeded heeded(const TaskRecord& task, std::string_view what) {
    return {task.id, fmt::format("Task {} {}", task.id.text, what)};
  }

  Run& run_;
  const Intervene& request_;
  Time now_;
};

}  // namespace

Heeded take(Run& run, const Intervene& request, Time now) {
  auto& record = run.record;
  auto& past = record.interventions;
  if (const auto known = std::ranges::find(past, request.token, &Intervention::token);
      known != past.end()) {
    return known->heeded;
  }
  if (run.spec().preview || (record.halt && record.halt->state == RunState::cancelled)) {
    throw Mistake(fmt::format("run {} {}, so nothing in it can change. Start a new run.",
                              run.id().text,
                              run.spec().preview ? "only makes a plan" : "was cancelled"));
  }
  const bool goes_on = run.active() && !record.rest_after_update;
  auto heeded = Intervener(run, request, now).act();
  if (!goes_on && record.state != RunState::done)
    heeded.message += " Nothing more happens until the run is resumed.";
  if (request.token == 0) return heeded;
  if (past.size() == max_remembered) past.erase(past.begin());
  past.push_back({request.token, heeded});
  return heeded;
}

}  // namespace afresh::interventions
