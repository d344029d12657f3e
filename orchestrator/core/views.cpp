#include "orchestrator/core/views.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/limits.h"
#include "common/text/text.h"
#include "orchestrator/core/answers.h"
#include "orchestrator/core/briefs.h"
#include "orchestrator/core/failure_cause.h"
#include "orchestrator/core/gates.h"
#include "orchestrator/core/holds.h"
#include "orchestrator/core/listed_tasks.h"
#include "orchestrator/core/overview.h"
#include "orchestrator/core/ratchet.h"
#include "orchestrator/core/standings.h"

namespace afresh {
namespace {

constexpr std::uint32_t max_tasks_per_page = 400;
// Leaves room in a frame for one more task, and for the rest of the status.
constexpr std::size_t page_bytes = limits::frame_bytes / 4;
// More than a summary lists of one kind.
constexpr std::uint32_t examples_of_a_kind = 20;
constexpr std::size_t max_aside_listed = 1000;
constexpr std::size_t max_awaited_listed = 100;

PlannedWork planned_work(const Run& run, const TaskRecord& task) {
  const auto& recipe = run.tasks.recipe(task.recipe);
  PlannedWork work{brief_of(run, task), {},           recipe.check, recipe.exec,
                   files_of(task),      task.is_group};
  for (const auto awaited : recipe.after) work.after.push_back(run.tasks[awaited].id);
  return work;
}

TaskView view_of(const Run& run, const TaskRecord& task) {
  const auto& recipe = run.tasks.recipe(task.recipe);
  TaskView view{.id = task.id,
                .title = task.title,
                .state = shown_state(task.state),
                .research = recipe.research,
                .verified = ratchet::verifies(run, task),
                .iterations = task.iterations,
                .summary = account_of(run, task),
                .notes = task.notes,
                .failure = task.failure,
                .landed = task.landed,
                .unlanded = task.has_work ? task.commit : CommitId{},
                .cause = cause_of(task),
                .group = recipe.group,
                .answer = task.answer,
                .parent = recipe.parent,
                .awaits_review = task.state == TaskState::reviewing,
                .spent = task.effort.spent,
                .busy = task.effort.time,
                .reverted_by = task.reverted_by};
  for (const auto awaited :
       std::span(recipe.after).last(std::min(recipe.after.size(), max_awaited_listed))) {
    view.after.push_back(run.tasks[awaited].id);
  }
  if (run.spec().preview || (task.held && run.record.plan == PlanApproval::awaited))
    view.planned = planned_work(run, task);
  if (run.spec().kind == RunKind::ask) view.question = answers::question_of(run, task);
  return view;
}

// What can be long in it.
std::size_t bytes_of(const Run& run, const TaskRecord& task, const TaskView& view) {
  auto bytes = view.summary.size() + view.notes.size() + view.failure.size() + view.answer.size() +
               view.brief.size() + 2 * sizeof(TaskId) * view.after.size();
  if (const auto& work = view.planned)
    bytes += work->brief.size() + work->check.size() + work->exec.size() +
             sizeof(TaskId) * work->after.size();
  if (!view.planned && run.spec().kind != RunKind::ask) return bytes;
  for (const auto& file : task.more_files) bytes += file.size();
  return bytes;
}

std::vector<TaskView> page_of(const Run& run, const GetStatus& request) {
  const auto& numbers = request.numbers;
  const auto most = std::min<std::size_t>(numbers.empty() ? request.task_limit : numbers.size(),
                                          max_tasks_per_page);
  std::vector<TaskView> page;
  for (std::size_t bytes = 0; page.size() < most && bytes < page_bytes;) {
    const auto number = numbers.empty() ? request.first_task + page.size() : numbers[page.size()];
    if (number >= run.tasks.size()) break;
    const auto& task = run.tasks[static_cast<TaskNumber>(number)];
    auto& view = page.emplace_back(view_of(run, task));
    if (numbers.size() == 1) view.brief = brief_of(run, task);
    bytes += bytes_of(run, task, view);
  }
  return page;
}

// The count that stands for such a task, unless there is more to say of it.
std::uint32_t LeftOut::* count_for(const Run& run, const TaskRecord& task) {
  const auto& recipe = run.tasks.recipe(task.recipe);
  if (task.has_work || task.is_group || !recipe.group.empty() || recipe.research ||
      !task.reverted_by.empty()) {
    return nullptr;
  }
  if (task.state == TaskState::done)
    return task.landed.empty() ? &LeftOut::changed_nothing : &LeftOut::landed;
  return has_not_started(task.state, task.iterations, task.has_work) ? &LeftOut::not_started
                                                                     : nullptr;
}

// False if the rest are too many for a page.
bool abridge(const Run& run, RunStatus& status) {
  GetStatus kept;
  LeftOut examples;
  LeftOut left_out;
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    const auto& task = run.tasks[number];
    const auto count = count_for(run, task);
    if (count == nullptr || ++(examples.*count) <= examples_of_a_kind) {
      if (kept.numbers.size() == max_tasks_per_page) return false;
      kept.numbers.push_back(number);
      continue;
    }
    ++(left_out.*count);
    if (count == &LeftOut::landed && !ratchet::verifies(run, task)) ++left_out.unverified;
  }
  status.tasks = page_of(run, kept);
  if (status.tasks.size() < kept.numbers.size()) return false;
  status.left_out = left_out;
  return true;
}

}  // namespace

RunStatus status_of(const Run& run, const GetStatus& request, Time now) {
  const auto& record = run.record;
  RunStatus status{.run = run.id(),
                   .spec = run.spec(),
                   .state = record.state,
                   .begun = record.begun,
                   .head = record.head,
                   .gate_runs = record.gate_runs,
                   .spent = record.spent,
                   .elapsed = record.elapsed,
                   .task_count = run.tasks.size(),
                   .holds = holds::current(run, now)};
  if (run.spec().kind == RunKind::ask && request.first_task == 0)
    status.answered = answers::final_task(run);
  if (record.halt) {
    status.cause = record.halt->cause;
    status.reason = record.halt->reason;
  }
  gates::describe(run, status);
  if (!request.abridge || !abridge(run, status)) status.tasks = page_of(run, request);
  if (request.overview) status.overview = overview_of(run);
  for (const auto& [number, lease] : run.leases.all()) {
    if (lease.aside.empty() || status.aside.size() == max_aside_listed) continue;
    status.aside.push_back({number, run.tasks[lease.task].id, lease.aside});
  }
  return status;
}

Workers workers_of(const Core& core, Time now) {
  Workers list{.edition = wire_edition};
  for (const auto& [id, member] : core.pool().members()) {
    WorkerView view{id,
                    member.slots,
                    member.busy,
                    member.labels,
                    member.draining,
                    std::max(now - member.heard, Duration::zero())};
    for (const auto& [name, run] : core.runs()) {
      if (!standings::is_set_aside(*run, id, now)) continue;
      view.set_aside.push_back(
          fmt::format("{}: {}", name.text,
                      headline(run->transient.standings.at(id).aside_because, log_line_bytes)));
    }
    list.workers.push_back(std::move(view));
  }
  return list;
}

}  // namespace afresh
