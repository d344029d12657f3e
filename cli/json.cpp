#include "cli/json.h"

#include <nlohmann/json.hpp>

#include "cli/answer.h"
#include "cli/gate_report.h"
#include "cli/homecoming.h"
#include "cli/json_parts.h"
#include "cli/run_facts.h"

namespace afresh {
namespace {

using namespace json_parts;

Json planned_of(const PlannedWork& work) {
  return {{"brief", work.brief},
          {"after", ids_of(work.after)},
          {"check", or_null(work.check)},
          {"exec", or_null(work.exec)},
          {"files", work.files}};
}

Json task_of(const RunId& run, const TaskView& task, bool priced) {
  Json object{{"id", task.id.text},
              {"title", task.title},
              {"state", name_of(task.state)},
              {"verified", task.verified},
              {"iterations", task.iterations},
              {"summary", task.summary},
              {"ref", task.unlanded.empty() ? Json() : Json(unlanded_ref(run, task.id))},
              {"commit", or_null(task.landed.text)},
              {"failure", or_null(task.failure)},
              {"cause", or_null(task.cause)},
              {"group", or_null(task.group.text)},
              {"after", ids_of(task.after)},
              {"parent", or_null(task.parent.text)},
              {"awaits_review", task.awaits_review},
              {"reverted_by", or_null(task.reverted_by.text)},
              {"busy_ms", task.busy.count()},
              {"usage", usage_of(task.spent, priced)}};
  if (!task.answer.empty()) object["answer"] = task.answer;
  if (task.planned) object["planned"] = planned_of(*task.planned);
  return object;
}

Json tests_of(const TestsView& tests) {
  auto listed = Json::array();
  for (const auto& test : tests.notable) {
    const bool aside = test.standing == TestStanding::set_aside;
    listed.push_back({{"name", test.name},
                      {"report", test.report},
                      {"state", aside ? "set_aside" : name_of(test.standing)}});
  }
  return {{"green", tests.green},         {"red", tests.red},
          {"goals", tests.goals},         {"skipped", tests.skipped},
          {"set_aside", tests.set_aside}, {"unmatched", tests.unmatched},
          {"listed", std::move(listed)}};
}

Json lease_of(const LeaseView& lease, bool priced) {
  const bool for_task = lease.kind == LeaseKind::task;
  return {{"lease", static_cast<std::uint64_t>(lease.lease)},
          {"kind", name_of(lease.kind)},
          {"worker", lease.worker.text},
          {"task", or_null(lease.task.text)},
          {"title", or_null(lease.title)},
          {"step", for_task ? Json(name_of(lease.step)) : Json()},
          {"iteration", for_task ? Json(lease.iteration) : Json()},
          {"busy_ms", lease.busy.count()},
          {"usage", usage_of(lease.spent, priced)}};
}

Json overview_of(const Overview& overview, bool priced) {
  auto leases = Json::array();
  for (const auto& lease : overview.leases) leases.push_back(lease_of(lease, priced));
  auto needs = Json::array();
  for (const auto& need : overview.needs) needs.push_back(json_of(need));
  const auto& queue = overview.queue;
  const auto left = overview.time_left.count();
  return {{"counts", json_of(overview.counts)},
          {"leases", leases},
          {"queue",
           {{"phase", queue.size > 0 ? name_of(queue.phase) : "idle"},
            {"size", queue.size},
            {"tasks", ids_of(queue.tasks)},
            {"culprits", queue.culprits}}},
          {"needs", needs},
          {"started_ms", overview.started.time_since_epoch().count()},
          {"time_left_ms", left > 0 ? Json(left) : Json()},
          {"stopping", overview.stopping}};
}

}  // namespace

Json json_parts::json_of(const RunStatus& status) {
  const bool priced = has_cost(status);
  auto tasks = Json::array();
  for (const auto& task : status.tasks) tasks.push_back(task_of(status.run, task, priced));
  auto aside = Json::array();
  for (const auto& kept : status.aside) {
    aside.push_back({{"task", kept.task.text}, {"ref", aside_ref(status.run, kept)}});
  }
  Json object{{"run", status.run.text},
              {"state", name_of(status.state)},
              {"reason", or_null(status.reason)},
              {"branch", status.spec.branch},
              {"base", status.spec.base.text},
              {"head", status.head.text},
              {"gate_runs", status.gate_runs},
              {"usage", usage_of(status.spent, priced)},
              {"kind", name_of(status.spec.kind)},
              {"elapsed_ms", status.elapsed.count()}};
  if (status.spec.kind == RunKind::ask) object["answer"] = or_null(whole_answer(status));
  object["checks"] = list_of(status.checks, check_of);
  object["tests"] = reads_tests(status) ? tests_of(status.tests) : Json();
  object["holds"] = list_of(status.holds, hold_of);
  object["aside"] = std::move(aside);
  object["overview"] = status.overview ? overview_of(*status.overview, priced) : Json();
  object["tasks"] = std::move(tasks);
  return object;
}

void print_json(const RunStatus& status) {
  print(json_of(status));
}

void print_json(const RunId& run, const Diff& diff, const std::optional<std::string>& patch) {
  print({{"run", run.text},
         {"from", or_null(diff.from.text)},
         {"to", or_null(diff.to.text)},
         {"file_count", diff.file_count},
         {"added", diff.added},
         {"removed", diff.removed},
         {"files", list_of(diff.files, file_of)},
         {"patch", patch ? Json(*patch) : Json()}});
}

void print_json(const LogEntry& entry) {
  print({{"time_ms", entry.time.time_since_epoch().count()},
         {"kind", name_of(entry.kind)},
         {"task", or_null(entry.task.text)},
         {"text", entry.text}});
}

void print_json(const LessonBook& book) {
  auto list = Json::array();
  for (const auto& text : book.lessons) list.push_back({{"id", lesson_id(text)}, {"text", text}});
  print({{"lessons", list}});
}

void print_json(const Workers& workers) {
  print({{"workers", list_of(workers.workers, worker_of)}});
}

void print_json(const std::vector<Invitation>& invitations) {
  auto list = Json::array();
  for (const auto& invitation : invitations) {
    list.push_back({{"name", invitation.peer.name},
                    {"role", name_of(invitation.peer.role)},
                    {"created_ms", invitation.created.time_since_epoch().count()}});
  }
  print({{"invitations", list}});
}

}  // namespace afresh
