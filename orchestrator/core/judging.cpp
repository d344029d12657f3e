#include "orchestrator/core/judging.h"

#include <fmt/format.h>

#include "common/limits.h"
#include "common/text/text.h"
#include "orchestrator/core/activity.h"
#include "orchestrator/core/briefs.h"
#include "orchestrator/core/endings.h"
#include "orchestrator/core/intake.h"
#include "orchestrator/core/ratchet.h"
#include "orchestrator/core/task_life.h"

namespace afresh::judging {
namespace {

constexpr unsigned max_noes = 5;
constexpr std::size_t job_bytes = 8 * limits::kib;

const std::string& criterion(const Run& run) {
  return run.spec().settings.review.judge;
}

const TaskRecord* last_ruling(const Run& run) {
  for (auto number = run.tasks.size(); number-- > 0;) {
    const auto& task = run.tasks[number];
    if (task.state == TaskState::done && run.tasks.recipe(task.recipe).judges) return &task;
  }
  return nullptr;
}

std::string failure_from(const Run& run, const std::string& reason) {
  return fmt::format("The judge says no: {}\n\nIt rules on whether this holds: {}", reason,
                     criterion(run));
}

void add_mending(Run& run, const std::string& reason) {
  const auto id = run.tasks.free_id("mend");
  intake::add_tasks(run,
                    {{.id = id,
                      .title = "Mend what the judge found",
                      .brief = fmt::format("The job below has been carried out, and its result is "
                                           "in your files. Mend what a judge has found wrong with "
                                           "it.\n\n{}\n\nThe job: {}",
                                           failure_from(run, reason), job_of(run, job_bytes))}});
}

// Nothing has happened since the scheduler's claim that it would want to know of.
bool claim_stands(const Run& run) {
  return !is_due(run) && !activity::has_work_left(run) && !run.record.scheduler.wanted &&
         run.leases.open(LeaseKind::scheduler) == 0 && ratchet::goals(run).empty() &&
         run.tasks.unsettled_count() == 0;
}

}  // namespace

bool is_due(const Run& run) {
  return !criterion(run).empty() && run.record.judged != run.record.head && !run.spec().preview &&
         run.spec().kind != RunKind::ask;
}

std::optional<std::string> standing_no(const Run& run) {
  const auto* ruling = run.record.rulings > 0 ? last_ruling(run) : nullptr;
  if (ruling == nullptr || ruling->commit != run.record.head) return std::nullopt;
  return ruling->failure;
}

void ask(Run& run, const std::string& claim) {
  const auto recipe = run.tasks.add(RecipeRecord{
      .run = run.id(), .brief = job_of(run, job_bytes), .research = true, .judges = true});
  const auto number = run.tasks.size();
  run.tasks.add(TaskRecord{.run = run.id(),
                           .id = run.tasks.free_id("judge"),
                           .title = headline("Judge: " + criterion(run), limits::title_bytes),
                           .recipe = recipe,
                           .step = Step::review,
                           .base = run.spec().base,
                           .commit = run.record.head,
                           .notes = claim});
  run.tasks.admit(number);
  run.log(LogKind::event, "all else is done, so the judge rules on the result");
}

void pursue(Run& run) {
  const auto reason = standing_no(run);
  if (!reason) {
    ask(run);
  } else if (run.spec().kind == RunKind::loop && run.tasks[0].state == TaskState::done) {
    task_life::send_back(run, 0, failure_from(run, *reason));
  } else if (run.tasks.recipe(run.tasks[run.tasks.size() - 1].recipe).judges &&
             run.tasks.size() + 1 < limits::tasks_per_run) {
    add_mending(run, *reason);
  } else {
    run.halt({RunState::incomplete, StopCause::none,
              "the judge said no, and nothing has changed since: " + *reason});
  }
}

void start_over(Run& run) {
  run.record.judged = {};
  run.record.rulings = 0;
  for (const auto state : {TaskState::ready, TaskState::running, TaskState::failed}) {
    for (const auto number : std::set(run.tasks.in(state))) {
      if (run.tasks.recipe(run.tasks[number].recipe).judges)
        endings::drop(run, number, "--judge has changed.");
    }
  }
}

void take_ruling(Run& run, TaskRecord& task, bool accepted, const std::string& reason) {
  auto& record = run.record;
  ++task.iterations;
  task.failure = accepted ? "" : reason;
  task.summary = excerpt(fmt::format("The judge says {}{}{}", accepted ? "yes" : "no",
                                     reason.empty() ? "." : ": ", reason),
                         limits::summary_bytes);
  record.rulings = accepted ? 0 : record.rulings + 1;
  if (accepted) record.judged = task.commit;
  const bool was_wanted = record.scheduler.wanted;
  endings::end(run, task.number, TaskState::done, headline(task.summary, log_line_bytes));
  if (record.rulings >= max_noes) {
    run.halt({RunState::incomplete, StopCause::none,
              fmt::format("the judge said no {} times in a row: {}", max_noes, reason)});
  }
  if (!accepted || run.spec().kind != RunKind::goal) return;
  record.scheduler.wanted = was_wanted;
  if (claim_stands(run)) run.halt({RunState::done, StopCause::none, task.notes});
}

}  // namespace afresh::judging
