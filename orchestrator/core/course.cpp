#include "orchestrator/core/course.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/edition.h"
#include "common/overloaded.h"
#include "common/text/units.h"
#include "orchestrator/core/activity.h"
#include "orchestrator/core/answers.h"
#include "orchestrator/core/caps.h"
#include "orchestrator/core/gates.h"
#include "orchestrator/core/holds.h"
#include "orchestrator/core/intake.h"
#include "orchestrator/core/judging.h"
#include "orchestrator/core/listings.h"
#include "orchestrator/core/merge_queue.h"
#include "orchestrator/core/pilot.h"
#include "orchestrator/core/plan_approval.h"
#include "orchestrator/core/ratchet.h"
#include "orchestrator/core/retries.h"
#include "orchestrator/core/reviews.h"
#include "orchestrator/core/side_stacks.h"
#include "orchestrator/core/task_life.h"
#include "orchestrator/core/task_orders.h"
#include "orchestrator/core/updates.h"
#include "orchestrator/scheduler/digest.h"
#include "orchestrator/scheduler/planner.h"

namespace afresh::course {
namespace {

void add_first_work(Run& run) {
  const auto& spec = run.spec();
  if (spec.kind == RunKind::goal) {
    planner::start(run);
    return;
  }
  const bool asks = spec.kind == RunKind::ask;
  if (!spec.globs.empty() || spec.source != Source{}) {
    intake::add_source(run,
                       {.brief = spec.prompt,
                        .exec = spec.exec,
                        .research = asks,
                        .globs = spec.globs,
                        .source = spec.source},
                       {});
  } else {
    intake::add_tasks(
        run, {{.id = {asks ? "question" : "main"}, .brief = spec.prompt, .research = asks}});
  }
}

void set_settings(Run& run, const Settings& settings) {
  const auto before = std::exchange(run.edit_spec().settings, settings).review;
  const auto& review = settings.review;
  if (review.agent != before.agent || review.human != before.human) reviews::apply_new_rules(run);
  if (review.plan && !before.plan) plan_approval::hold_unstarted(run);
  if (review.judge != before.judge) judging::start_over(run);
  run.record.edition = std::max(run.record.edition, edition_for(run.spec()));
}

void come_to_rest(Run& run, const Halt& halt, Time now) {
  run.record.state = halt.state;
  run.record.rested = now;
  run.record.rest_after_update.reset();
  run.transient = {};
  run.log(LogKind::event, fmt::format("run {}", name_of(halt.state)));
}

Halt verdict(const Run& run) {
  std::vector<std::string> left;
  if (const auto undone = run.tasks.unsettled_count(); undone > 0) {
    left.push_back(fmt::format("{} not done", counted(undone, "task")));
  }
  // A group that has landed has passed the command that its waves gave up on.
  const auto* group = run.tasks.group_of(0);
  if (const auto& failure = run.tasks.recipe(0).listing.failure;
      !failure.empty() && (group == nullptr || group->state != TaskState::done)) {
    left.push_back(failure);
  }
  for (const auto& goal : ratchet::goals(run))
    left.push_back(fmt::format("`{}` still fails", goal));
  if (left.empty()) return {RunState::done};
  return {RunState::incomplete, StopCause::none, fmt::format("{}", fmt::join(left, "; "))};
}

// Nothing is under way, and nothing will start by itself.
bool is_idle(const Run& run) {
  return run.leases.open() == 0 && !activity::is_under_way(run);
}

void conclude(Run& run) {
  auto outcome = verdict(run);
  if (outcome.state == RunState::done && judging::is_due(run)) {
    judging::pursue(run);
  } else {
    run.halt(std::move(outcome));
  }
}

void act_on_idleness(Run& run) {
  const auto& spec = run.spec();
  if (plan_approval::present(run) || activity::waits_for_person(run)) return;
  if (auto pause = pilot::conclude(run)) run.halt(std::move(*pause));
  if (run.active()) listings::advance(run);
  if (!run.active() || !is_idle(run)) return;
  if (spec.kind == RunKind::goal) {
    const bool planned = spec.preview && run.tasks.open_count() > 0 && !run.record.scheduler.wanted;
    if (planned) {
      run.halt({RunState::done});
    } else {
      planner::wake_on_empty_graph(run);
    }
  } else if (spec.kind != RunKind::ask || !answers::merge_further(run)) {
    conclude(run);
  }
}

// An update may fail, or bring a test that is a goal. Only the scheduler or the judge can call a
// goal met.
Halt after_update(const Run& run, const Halt& before) {
  const bool is_goal = run.spec().kind == RunKind::goal;
  const bool had_ended =
      before.state == RunState::done || (before.state == RunState::incomplete && !is_goal);
  if (!had_ended) return before;
  const auto now = verdict(run);
  const bool stands = before.state == RunState::done || judging::is_due(run);
  return now.state == RunState::done && stands ? before : now;
}

void go_on(Run& run) {
  auto& transient = run.transient;
  if (run.record.scheduler.wanted) plan_approval::withdraw(run);
  if (run.record.rest_after_update) {
    if (const auto rest = updates::rest_due(run)) run.halt(after_update(run, *rest));
  } else if (is_idle(run)) {
    act_on_idleness(run);
  }
  if (run.active()) caps::mind(run);
  if (run.active()) side_stacks::advance(run);
  if (run.active() && run.record.scheduler.wanted && !transient.outlining &&
      transient.outline.commit != run.record.head) {
    transient.outlining = true;
    run.start_git_job(MakeOutline{run.record.head});
  }
}

Order order_of(const Run& run, const LeaseRecord& lease) {
  if (lease.kind == LeaseKind::task) return order_for(run, run.tasks[lease.task]);
  if (lease.kind == LeaseKind::scheduler) return scheduler_order(run);
  if (lease.kind == LeaseKind::list) return listings::order(run, lease.task);
  return gates::order(run, lease);
}

// --dry-run needs neither checks nor a model.
bool is_dry_run(const Run& run) {
  return run.spec().preview && run.spec().kind != RunKind::goal;
}

bool wants_task(const Run& run) {
  const auto jobs = run.limits().jobs;
  // The next item of a plan builds on the one before, so that must land first.
  const bool must_wait = run.spec().serial && jobs == 1 && !run.record.rest_after_update &&
                         (activity::is_landing(run) || !run.tasks.in(TaskState::reviewing).empty());
  return run.leases.open(LeaseKind::task) < jobs && !run.tasks.in(TaskState::ready).empty() &&
         !must_wait;
}

std::optional<Refusal> why_not_go_on(const Run& run) {
  const auto& record = run.record;
  if (record.halt && record.halt->state == RunState::cancelled) {
    return Refusal{RefusalCause::invalid,
                   fmt::format("run {} was cancelled. Start a new run; `afresh status` shows where "
                               "its work is kept.",
                               run.id().text)};
  }
  if (record.state == RunState::running && record.halt) {
    return Refusal{RefusalCause::invalid,
                   fmt::format("run {} is still stopping. Try again in a moment.", run.id().text)};
  }
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Run> start(const RunStarted& started, Time now) {
  auto run = std::make_unique<Run>(SpecRecord{started.run, started.token, now, started.spec});
  auto& spec = run->edit_spec();
  if (spec.branch.empty()) spec.branch = "afresh/" + started.run.text;
  run->record.run = started.run;
  run->record.head = spec.base;
  run->record.edition = edition_for(spec);
  for (const auto& command : spec.checks) run->record.checks.push_back({command});
  add_first_work(*run);
  return run;
}

void stop(Run& run, bool cancel, Time now) {
  const Halt why{cancel ? RunState::cancelled : RunState::paused};
  if (run.record.state == RunState::running) {
    run.halt(why);
    return;
  }
  if (!cancel || run.record.state == RunState::done || run.record.state == why.state) return;
  run.record.halt = why;
  come_to_rest(run, why, now);
}

std::optional<Refusal> resume(Run& run, const ResumeRun& resume) {
  auto& record = run.record;
  const auto& retry = resume.retry;
  if (auto objection = retry ? retries::objection_to(run, *retry) : std::nullopt) {
    return Refusal{RefusalCause::invalid, std::move(*objection)};
  }
  if (record.state == RunState::done && !(retry && retries::has_work(run, *retry)))
    return std::nullopt;
  if (auto refusal = why_not_go_on(run)) return refusal;
  const bool had_ended = record.state == RunState::incomplete;
  set_settings(run, resume.settings);
  record.state = RunState::running;
  record.halt.reset();
  record.rest_after_update.reset();
  // The user may have raised a usage limit meanwhile.
  record.holds.clear();
  run.log(LogKind::event, retry ? "retrying what did not land" : "run resumed");
  // Whoever resumes it is told again what it waits for.
  plan_approval::withdraw(run);
  reviews::remind(run);
  caps::pass_time(run, Duration::zero());
  if (had_ended) {
    record.scheduler.idle_turns = record.rulings = 0;
    ratchet::doubt_goals(run);
  }
  if (run.spec().preview) return std::nullopt;
  if (run.spec().kind == RunKind::ask) answers::drop_oversized_merges(run);
  if (retry) {
    retries::take(run, *retry);
    return std::nullopt;
  }
  if (had_ended) retries::revive_all(run);
  // Unless it was the pilot itself that was interrupted.
  if (record.pilot.empty()) pilot::sweep(run);
  return std::nullopt;
}

std::optional<Refusal> update(Run& run, const UpdateRun& update) {
  if (auto refusal = why_not_go_on(run)) return refusal;
  if (!run.record.begun || run.spec().preview || run.spec().kind == RunKind::ask) {
    return Refusal{
        RefusalCause::invalid,
        fmt::format("run {} has no branch to update. Name another with --run.", run.id().text)};
  }
  set_settings(run, update.settings);
  if (run.record.state != RunState::running) merge_queue::give_up_batch(run);
  updates::add(run, update);
  caps::pass_time(run, Duration::zero());
  return std::nullopt;
}

void set_prompt(Run& run, const std::string& prompt) {
  if (prompt == run.spec().prompt) return;
  run.edit_spec().prompt = run.tasks.edit_recipe(0).brief = prompt;
  run.tasks.edit(0).stalls = 0;
  run.log(LogKind::event, "the prompt has changed, and the next iteration reads the new one");
}

void take_git_result(Run& run, const GitDone& done) {
  auto& transient = run.transient;
  --transient.git_jobs;
  std::visit(Overloaded{
                 [&](const ItemsListed& listed) { listings::take_items(run, listed); },
                 [&](const SideStacked& stacked) { side_stacks::take(run, stacked); },
                 [&](const Outlined& outlined) {
                   transient.outlining = false;
                   transient.outline = outlined;
                 },
                 [&](const Stacked& stacked) { merge_queue::take_stack(run, stacked); },
                 [&](const BranchMoved&) { merge_queue::take_branch_moved(run); },
                 [&](const GitFailed& failed) {
                   transient.git_failed = true;
                   run.halt({RunState::stopped, StopCause::machine, failed.message});
                 },
             },
             done.result);
}

void advance(Run& run, Time now) {
  if (run.record.state != RunState::running) return;
  if (run.active()) listings::advance(run);
  if (run.active() && is_dry_run(run) && !listings::pending(run)) run.halt({RunState::done});
  if (run.active() && run.record.begun) go_on(run);
  merge_queue::advance(run);
  if (run.record.halt && run.leases.open() == 0 && run.transient.git_jobs == 0) {
    come_to_rest(run, *run.record.halt, now);
  }
}

bool wants(const Run& run, LeaseKind kind) {
  if (!run.active()) return false;
  const auto& transient = run.transient;
  if (kind == LeaseKind::list) return listings::wants_lease(run).has_value();
  if (kind == LeaseKind::gate) return !listings::first_pending(run) && gates::wanted(run);
  if (transient.short_of || !transient.waiting.empty()) return false;
  if (!run.record.begun || ratchet::goals_in_doubt(run)) return false;
  if (kind == LeaseKind::task) return wants_task(run);
  // A turn replaces the results of the one before, so it waits until they are all in.
  return run.record.scheduler.wanted && run.leases.open(kind) == 0 && !transient.outlining &&
         !listings::pending(run) && !ratchet::needs_measuring(run) && !run.record.rest_after_update;
}

Grant grant_for(const Run& run, const LeaseRecord& lease, Time now) {
  const auto& spec = run.spec();
  auto needs = spec.checks;
  needs.insert(needs.end(), {spec.task_check, spec.exec, spec.source.from, spec.source.errors});
  // The worker looks for a preset's program itself, as it knows how that is installed.
  if (spec.settings.outside.name.empty()) needs.push_back(spec.settings.agent);
  std::erase(needs, "");
  return {lease.number,  run.id(),         run.origin().token,   spec.repository,
          spec.settings, std::move(needs), order_of(run, lease), holds::current(run, now)};
}

}  // namespace afresh::course
