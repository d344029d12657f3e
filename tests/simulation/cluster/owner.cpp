#include "tests/simulation/cluster/owner.h"

#include <algorithm>

#include "common/spend.h"
#include "orchestrator/core/task_graph.h"
#include "tests/simulation/cluster/model_worker.h"
#include "tests/simulation/world/ample_settings.h"

namespace afresh::simulation {
namespace {

// One each for a pause, a cap, a fault of the machine and bad luck, and some for the last faults'
// messages that are still on their way.
constexpr unsigned max_calm_resumes = 6;
constexpr unsigned max_second_chances = 2;

}  // namespace

Owner::Owner(Environment& environment, ModelOrchestrator& orchestrator, const Job& job)
    : environment_(environment),
      orchestrator_(orchestrator),
      run_(environment.referee.runs().at(job.id)),
      settings_(job.spec.settings) {
  environment.git.reset_branch(job.id, job.spec.base);
  environment.timeline.after(environment.dice.up_to(5s), [this] { look(); });
}

void Owner::meddle() {
  if (!run_.stored) return;
  if (environment_.dice.percent(30)) {
    if (environment_.dice.percent(50)) settings_.review.human = !settings_.review.human;
    resume();
    return;
  }
  const bool cancel = environment_.dice.percent(10);
  (cancel ? cancelled_ : paused_) = true;
  orchestrator_.receive(StopRun{run_.job.id, cancel});
}

void Owner::intervene() {
  if (run_.tasks.empty()) return;
  auto& dice = environment_.dice;
  const auto act = static_cast<Act>(dice.between(0, static_cast<unsigned>(Act::reject)));
  const auto any_task = [&] {
    return &run_.tasks.at(dice.between(0, run_.tasks.size() - 1)).stored;
  };
  const auto* task = any_task();
  for (int tries = 0; tries < 5 && act == Act::revert && task->landed.empty(); ++tries)
    task = any_task();
  // Each of these may leave the run paused.
  paused_ = paused_ || act == Act::add || act == Act::revert;
  send(act, act == Act::add ? "" : task->id.text);
}

void Owner::review() {
  if (run_.stored && run_.stored->plan == PlanApproval::awaited) {
    // The scheduler here has only one plan.
    const bool rejects =
        !calm_ && run_.job.spec.kind != RunKind::goal && environment_.dice.percent(20);
    paused_ = paused_ || rejects;
    send(rejects ? Act::reject : Act::approve, "");
  }
  for (const auto& [number, history] : run_.tasks) {
    const auto& task = history.stored;
    if (task.state != TaskState::reviewing || environment_.dice.percent(30)) continue;
    const bool faulty = finds_fault(run_.job, chore_name(task), environment_.git[task.commit].tree);
    send(faulty ? Act::reject : Act::approve, task.id.text);
  }
}

void Owner::send(Act act, const std::string& task) {
  const auto token = environment_.dice.roll();
  const Intervene request{run_.job.id, token, act, task, fmt::format("words {}", token)};
  environment_.transmit([this, request] { orchestrator_.receive(request); });
}

void Owner::expect_outcome(bool after_faults) {
  calm_ = true;
  after_faults_ = after_faults;
}

void Owner::look() {
  review();
  const auto& record = run_.stored;
  if (!record) {
    orchestrator_.receive(RunStarted{run_.job.id, 1, run_.job.spec});
  } else if (record->state != RunState::running && calm_) {
    judge(*record);
  } else if (record->state == RunState::paused || record->state == RunState::stopped) {
    if (environment_.dice.percent(50)) resume();
  }
  if (!satisfied_) environment_.timeline.after(2s, [this] { look(); });
}

void Owner::judge(const RunRecord& record) {
  const auto fail = [&](std::string_view why) {
    throw BrokenPromise(fmt::format("{} is {}: {}", run_.job.id.text, name_of(record.state), why));
  };
  const auto halt = record.halt.value_or(Halt{});
  if (record.state == RunState::cancelled) {
    if (!cancelled_) fail("nobody cancelled it");
    satisfied_ = true;
    return;
  }
  if (record.state == RunState::paused || record.state == RunState::stopped) {
    require_cause_to_stop(halt);
    if (calm_resumes_ == max_calm_resumes) fail("no resume gets it going: " + halt.reason);
    resume();
    return;
  }
  if (run_.owed_resume && record.state == RunState::incomplete) {
    resume();
    return;
  }
  const auto wrong = complaint(record);
  // A gate that never saw the build pass cannot keep it green, and then anything may follow.
  satisfied_ = wrong.empty() || run_.landed_blind;
  if (satisfied_) return;
  if (!had_bad_luck() || second_chances_ == max_second_chances) fail(wrong);
  const auto before = calm_resumes_;
  resume();
  second_chances_ += calm_resumes_ - before;
}

void Owner::resume() {
  auto& limits = settings_.limits;
  const auto halt = run_.stored.value_or(RunRecord{}).halt;
  if (halt && halt->cause == StopCause::cap) {
    const auto more = calm_ ? ample_settings().limits.max_tokens : 3000;
    limits.max_tokens += more;
    limits.max_micro_usd += more;
  }
  orchestrator_.receive(ResumeRun{run_.job.id, settings_},
                        [this](const Reply&) { calm_resumes_ += calm_ ? 1 : 0; });
}

void Owner::require_cause_to_stop(const Halt& halt) {
  const auto left =
      Allowance{run_.limits.max_tokens, run_.limits.max_micro_usd} - amount(run_.spent);
  // After faults, lost leases may hold the rest.
  const bool no_request = !covers(left, worst_request);
  // No task has taken more than all of them.
  const bool no_task = !covers(left, amount(run_.spent)) &&
                       halt.reason.find("a task takes about") != std::string::npos;
  const bool at_cap = halt.cause == StopCause::cap && (no_request || no_task);
  if (halt.state == RunState::paused ? paused_ : at_cap || after_faults_) return;
  throw BrokenPromise(fmt::format("{} stopped for no reason: {}", run_.job.id.text, halt.reason));
}

std::string Owner::complaint(const TaskRecord& task) const {
  const auto& job = run_.job;
  const auto& name = chore_name(task);
  if (job.chore(name).nature == Nature::unwanted) return {};
  const bool foreseen = job.chores.contains(name) && !run_.diverted;
  const bool done = task.state == TaskState::done;
  if (!is_open(task.state) && (!foreseen || done == job.deserves_done(name))) return {};
  return fmt::format("{} should not be {}", name, name_of(task.state));
}

std::string Owner::complaint(const RunRecord& record) const {
  const auto& job = run_.job;
  std::size_t chores = 0;
  bool all_done = true;
  for (const auto& [number, task] : run_.tasks) {
    const auto state = task.stored.state;
    chores += job.chores.count(chore_name(task.stored));
    all_done = all_done && (state == TaskState::done || state == TaskState::dropped);
    if (auto wrong = complaint(task.stored); !wrong.empty()) return wrong;
  }
  if (chores != job.chores.size()) return "some of its tasks were never made";
  const auto& git = environment_.git;
  if (record.head != git.branch(job.id)) return "its head is not where its branch is";
  const auto green = [&](const std::string& check) {
    return passes({check}, git[record.head].tree);
  };
  // A person may have dropped the task that would have met the judge's objection.
  const bool no_stands = run_.diverted && !run_.rules.judge.empty() &&
                         finds_fault(job, "judge", git[record.head].tree);
  const bool deserves_done = (all_done || job.spec.kind == RunKind::goal) && !no_stands &&
                             std::ranges::all_of(job.spec.checks, green) &&
                             std::ranges::all_of(job.later_checks, green);
  if (deserves_done == (record.state == RunState::done)) return {};
  return "its tasks and checks say otherwise: " + record.halt.value_or(Halt{}).reason;
}

// Something happened for which the design itself gives up on good work, until a resume.
bool Owner::had_bad_luck() const {
  if (!after_faults_) return false;
  const auto lost_workers = [](const auto& entry) {
    return entry.second.leases >= 3 && entry.second.stored.losses >= 3;
  };
  const auto met_silence = [](const auto& entry) {
    return entry.second.stored.failure.starts_with("However often it was asked");
  };
  const bool scheduler_gave_up = run_.stored && run_.stored->halt &&
                                 run_.stored->halt->reason.starts_with("the scheduler took");
  return run_.met_broken_worker || scheduler_gave_up ||
         std::ranges::any_of(run_.tasks, lost_workers) ||
         std::ranges::any_of(run_.tasks, met_silence);
}

}  // namespace afresh::simulation
