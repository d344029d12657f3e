#include "worker/task_loop.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.h"
#include "common/limits.h"
#include "common/text/file_placeholder.h"
#include "common/text/file_use.h"
#include "common/text/text.h"
#include "worker/agent/agent.h"
#include "worker/ask/answer.h"
#include "worker/outside/outside_agent.h"
#include "worker/review/review.h"
#include "worker/shell_setting.h"

namespace afresh {
namespace {

// What the orchestrator may know of an attempt.
Iteration masked(const Attempt& attempt, const Secrets& secrets) {
  Iteration iteration{.ending = attempt.ending,
                      .summary = secrets.masked(attempt.summary),
                      .notes = secrets.masked(attempt.notes),
                      .failure = secrets.masked(attempt.failure),
                      .answer = secrets.masked(attempt.answer),
                      .hindsight = {secrets.masked(attempt.hindsight.trail),
                                    secrets.masked(attempt.hindsight.reflection)}};
  for (const auto& lesson : attempt.lessons) iteration.lessons.push_back(secrets.masked(lesson));
  for (const auto& child : attempt.children) {
    iteration.children.push_back({child.id, secrets.masked(child.title),
                                  secrets.masked(child.brief), child.after,
                                  secrets.masked(child.check)});
  }
  return iteration;
}

// A claim does not hold for work of which a part was left out.
void refuse(Iteration& iteration, const std::string& refusal) {
  if (iteration.ending == Ending::claimed) iteration.ending = Ending::unclaimed;
  iteration.failure = excerpt(refusal + iteration.failure, limits::failure_bytes);
}

class TaskLoop {
 public:
  TaskLoop(Lease& lease, const Machine& machine, Bench& bench, const Repository& objects)
      : lease_(lease),
        machine_(machine),
        bench_(bench),
        objects_(objects),
        settings_(lease.grant().settings) {}

  void run(std::optional<TaskOrder> task) {
    while (task && !lease_.stop().stop_requested()) {
      bench_.lay_out(task->start);
      task = take_step(*task);
    }
  }

 private:
  std::optional<TaskOrder> take_step(const TaskOrder& task) {
    if (task.step == Step::check) return lease_.report(check(task));
    if (task.step == Step::review) return lease_.report(review(task));
    return iterate(task);
  }

  std::optional<TaskOrder> iterate(const TaskOrder& task) {
    const bool failed_at_start = task.want_baseline && fails_already(task);
    const auto attempt = task.step == Step::exec ? run_codemod(task) : run_agent(task);
    const auto snapshot = task.research ? Snapshot{task.start, true} : bench_.commit_and_ship(task);

    auto iteration = masked(attempt, machine_.models.secrets);
    iteration.commit = snapshot.commit;
    iteration.same_as_base = snapshot.same_as_base;
    iteration.failed_at_start = failed_at_start;
    iteration.patch = snapshot.patch;
    iteration.nudges_seen = lease_.nudges().seen();
    if (!snapshot.refusal.empty()) refuse(iteration, snapshot.refusal);
    auto next = lease_.report(std::move(iteration));
    if (next && attempt.trouble) return lease_.report(*attempt.trouble);
    return next;
  }

  Checked check(const TaskOrder& task) {
    Checked checked;
    for (const auto& command : task.checks) {
      // Each check sees the commit, whatever the one before it rewrote.
      if (!checked.results.empty()) bench_.tidy();
      checked.results.push_back(bench_.check(command));
      if (!checked.results.back().passed) break;
    }
    return checked;
  }

  // A check that passes without the work says nothing about it.
  bool fails_already(const TaskOrder& task) {
    const auto results = check(task).results;
    const auto& last = results.back();
    const auto& command = task.checks[results.size() - 1].text;
    // The user's own command must be mended by the user; one of the scheduler's fails the task.
    if (!last.missing_program.empty() && std::ranges::count(lease_.grant().needs, command) > 0) {
      throw_not_installed(command, last.missing_program);
    }
    bench_.tidy();
    return !last.passed;
  }

  // Nothing is committed, and the next lay_out() undoes what the reviewer has changed.
  Ruling review(const TaskOrder& task) {
    auto shell = bench_.shell();
    return review_change({task, settings_, {}, shell, lease_}, objects_, machine_.models);
  }

  // Only here can a nudge stop the work, so none cuts a check, a commit or a report short.
  Attempt run_agent(TaskOrder task) {
    using enum NudgeInbox::EndedBy;
    auto& nudges = lease_.nudges();
    task.nudges = nudges.begin_iteration(task.nudges, settings_.model ? fresh : any);
    auto attempt = attempt_at(task);
    nudges.end_iteration(attempt.ending);
    return attempt;
  }

  Attempt attempt_at(const TaskOrder& task) {
    auto shell = bench_.shell();
    const Assignment assignment{task,  settings_, bench_.diffstat(task),
                                shell, lease_,    &lease_.nudges()};
    if (!settings_.model) return run_outside_agent(assignment, *machine_.models.memory);
    const auto& model =
        task.escalated && settings_.escalate_model ? *settings_.escalate_model : *settings_.model;
    return task.asks ? answer_question(assignment, model, machine_.models)
                     : run_builtin_agent(assignment, model, machine_.models);
  }

  Attempt run_codemod(const TaskOrder& task) {
    auto files = uses_its_file(task.exec) ? task.more_files : std::vector<std::string>{};
    files.insert(files.begin(), task.file);
    std::string failures;
    try {
      // One that fails does not stop the rest, so that an agent is left with less.
      for (const auto& file : files) failures += failure_of({task.exec, file});
    } catch (const Interrupted&) {
      // What it has changed so far is kept, as an agent's work would be.
      return {.ending = Ending::interrupted};
    }
    if (failures.empty()) return {.ending = Ending::claimed};
    return {.failure = excerpt(trimmed(failures), limits::failure_bytes)};
  }

  // Empty if it succeeds.
  std::string failure_of(const Command& codemod) {
    lease_.log(LogKind::action, fmt::format("Exec({})", display(codemod)));
    const auto finished = bench_.shell().run(codemod, settings_.limits.command_timeout);
    if (!finished.output.empty()) lease_.log(LogKind::observation, finished.output);
    if (finished.succeeded()) return {};
    const auto how = finished.timed_out
                         ? "ran past --command-timeout"
                         : fmt::format("failed with exit status {}", finished.exit_code);
    return fmt::format("`{}` {}{}{}\n", display(codemod), how,
                       finished.output.empty() ? "." : ":\n", finished.output);
  }

  Lease& lease_;
  const Machine& machine_;
  Bench& bench_;
  const Repository& objects_;
  const Settings& settings_;
};

}  // namespace

void run_task(Lease& lease, const Machine& machine, Bench& bench, const Repository& objects,
              TaskOrder first) {
  TaskLoop(lease, machine, bench, objects).run(std::move(first));
}

}  // namespace afresh
