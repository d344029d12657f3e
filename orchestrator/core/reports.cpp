#include "orchestrator/core/reports.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/overloaded.h"
#include "common/spend.h"
#include "common/text/units.h"
#include "orchestrator/core/caps.h"
#include "orchestrator/core/gates.h"
#include "orchestrator/core/holds.h"
#include "orchestrator/core/listings.h"
#include "orchestrator/core/reviews.h"
#include "orchestrator/core/standings.h"
#include "orchestrator/core/steering.h"
#include "orchestrator/core/task_life.h"
#include "orchestrator/core/task_orders.h"
#include "orchestrator/scheduler/planner.h"

namespace afresh::reports {
namespace {

bool all_passed(const std::vector<CheckResult>& results) {
  return std::ranges::all_of(results, &CheckResult::passed);
}

bool answers(const Run& run, const LeaseRecord& lease, const Result& result) {
  const bool task = lease.kind == LeaseKind::task;
  const bool checking = task && run.tasks[lease.task].step == Step::check;
  const bool reviewing = task && run.tasks[lease.task].step == Step::review;
  return std::visit(Overloaded{
                        [&](const Iteration& iteration) {
                          return task && !checking && !reviewing && iteration.commit.valid();
                        },
                        [&](const Ruling&) { return reviewing; },
                        [&](const Checked& checked) {
                          if (!checking) return false;
                          const auto asked = own_checks(run, run.tasks[lease.task]).size();
                          return all_passed(checked.results) ? checked.results.size() == asked
                                                             : checked.results.size() <= asked;
                        },
                        [&](const Gated& gated) {
                          return lease.kind == LeaseKind::gate && gates::answers(lease, gated);
                        },
                        [&](const Decided&) { return lease.kind == LeaseKind::scheduler; },
                        [&](const Listed& listed) {
                          return lease.kind == LeaseKind::list && listed.parcel.valid();
                        },
                        [](const auto&) { return true; },
                    },
                    result);
}

void book_spend(Run& run, LeaseRecord& lease, const Report& report) {
  const auto more = report.spent - lease.spent;
  run.record.spent = run.record.spent + more;
  lease.spent = lease.spent + more;
  lease.sequence = report.sequence;
  if (lease.kind == LeaseKind::task && !lease.lost) {
    auto& effort = run.tasks.edit(lease.task).effort;
    effort.spent = effort.spent + more;
    effort.time += run.record.elapsed - std::exchange(lease.granted, run.record.elapsed);
  }
  run.leases.put(lease);
}

// False if the step is to be tried on another worker instead.
bool take_iteration(Run& run, const LeaseRecord& lease, const Iteration& iteration,
                    const Circumstances& circumstances) {
  const auto& task = run.tasks[lease.task];
  if (task.step == Step::exec && iteration.ending != Ending::interrupted) {
    const bool passed = iteration.ending == Ending::claimed;
    // Its checks, if it has any, say more about the worker than the codemod does.
    const bool checks_follow = passed && !own_checks(run, task).empty();
    if (!checks_follow && !standings::trust(run, lease, passed, circumstances)) return false;
  }
  steering::take_seen(run.tasks.edit(lease.task), iteration.nudges_seen);
  // With a claim, what is unread has the task go on.
  if (!circumstances.takes_nudges && iteration.ending != Ending::claimed)
    steering::move_to_brief(run.tasks.edit(lease.task));
  task_life::take_iteration(run, lease.task, iteration);
  return true;
}

// True if the lease goes on.
bool apply(Run& run, const LeaseRecord& lease, const Result& result, const Allowance& burst,
           const Circumstances& circumstances) {
  const auto has_next_step = [&] {
    return run.tasks[lease.task].state == TaskState::running && !lease.closing &&
           !circumstances.draining;
  };
  return std::visit(
      Overloaded{
          [&](const Renew& renewal) {
            caps::renew(run, lease.number, renewal.need, burst);
            return true;
          },
          [&](const Iteration& iteration) {
            return take_iteration(run, lease, iteration, circumstances) && has_next_step();
          },
          [&](const Checked& checked) {
            if (!standings::trust(run, lease, all_passed(checked.results), circumstances))
              return false;
            task_life::take_checks(run, lease.task, checked);
            return has_next_step();
          },
          [&](const Gated& gated) {
            run.record.gate_time =
                std::max(run.record.gate_time, run.record.elapsed - lease.granted);
            gates::take(run, lease, gated, circumstances);
            return false;
          },
          [&](const Decided& decided) {
            planner::take_decision(run, decided);
            return false;
          },
          [&](const Trouble& trouble) {
            standings::set_aside(run, lease.worker, trouble, circumstances);
            return false;
          },
          [&](const Listed& listed) {
            listings::take_output(run, lease.task, listed);
            return false;
          },
          [&](const Hold& hold) {
            holds::take(run, hold, circumstances.now);
            return true;
          },
          [&](const Ruling& ruling) {
            reviews::take_ruling(run, lease.task, ruling);
            return has_next_step();
          },
          [](const Released&) { return false; },
      },
      result);
}

// Whatever the lease was for is up for another.
void put_back(Run& run, const LeaseRecord& lease, bool answered) {
  if (lease.kind == LeaseKind::task) task_life::release(run, lease.task);
  if (lease.kind == LeaseKind::scheduler && !answered) run.record.scheduler.wanted = true;
}

// Fencing: the work has gone to someone else, so only the spend counts.
void take_late(Run& run, LeaseRecord lease, const Report& report) {
  book_spend(run, lease, report);
  lease.allowance = amount(lease.spent);
  const auto* iteration = std::get_if<Iteration>(&report.result);
  if (iteration && lease.kind == LeaseKind::task && !iteration->same_as_base) {
    lease.aside = iteration->commit;
    run.log(LogKind::warning,
            fmt::format("refused a late result from {}; its commit {} is kept aside",
                        lease.worker.text, short_hash(lease.aside)),
            run.tasks[lease.task].id);
  }
  run.leases.put(lease);
  // These come in the middle of a step, so the worker still has a commit to ship.
  const bool more_to_come =
      std::holds_alternative<Renew>(report.result) || std::holds_alternative<Hold>(report.result);
  if (lease.aside.empty() && !more_to_come) run.leases.erase(lease.number);
}

Ack still_held(const Run& run, const LeaseRecord& lease, Time now) {
  Ack ack{.held = true, .allowance = lease.allowance, .holds = holds::current(run, now)};
  if (lease.kind == LeaseKind::task) ack.next = order_for(run, run.tasks[lease.task]);
  return ack;
}

}  // namespace

Reply take(Run& run, const Report& report, const Circumstances& circumstances) {
  auto lease = run.leases[report.lease];
  const bool repeat = report.sequence <= lease.sequence;
  if (lease.lost) {
    if (!repeat) take_late(run, lease, report);
    return Ack{};
  }
  if (repeat) return still_held(run, lease, circumstances.now);
  if (!answers(run, lease, report.result)) {
    return Refusal{RefusalCause::malformed, "the result does not answer the lease's order"};
  }
  // An outside agent reports in lumps, and what it held would cut off others, which cannot wait.
  const bool in_burst = lease.granted == run.record.elapsed && run.spec().settings.agent.empty();
  const auto burst = in_burst ? amount(report.spent - lease.spent) : Allowance{};
  book_spend(run, lease, report);
  if (apply(run, lease, report.result, burst, circumstances))
    return still_held(run, run.leases[lease.number], circumstances.now);
  put_back(run, lease, std::holds_alternative<Decided>(report.result));
  run.leases.erase(lease.number);
  return Ack{};
}

void lose(Run& run, LeaseNumber number, bool suspicious) {
  auto lease = run.leases[number];
  if (suspicious && lease.kind == LeaseKind::task) {
    task_life::lose_worker(run, lease.task, lease.worker);
  }
  put_back(run, lease, false);
  lease.lost = true;
  run.leases.put(lease);
}

}  // namespace afresh::reports
