#include "cli/json.h"

#include <nlohmann/json.hpp>

#include "cli/answer.h"
#include "cli/gate_report.h"
#include "cli/homecoming.h"
#include "cli/json_parts.h"
#include "cli/run_facts.h"
#include "cli/terminal.h"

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

// In ASCII, so that no control character is left for the terminal's filter to rewrite.
void json_parts::print(const Json& value) {
  terminal::print(value.dump(-1, ' ', true, Json::error_handler_t::replace));
}

Json json_parts::or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json json_parts::usage_of(const Spend& spent, bool priced) {
  const auto usd = static_cast<double>(spent.micro_usd) / 1e6;
  return {{"input_tokens", spent.input_tokens},
          {"output_tokens", spent.output_tokens},
          {"cost_usd", priced || spent.micro_usd > 0 ? Json(usd) : Json()}};
}

Json json_parts::ids_of(const std::vector<TaskId>& ids) {
  return list_of(ids, [](const TaskId& id) { return id.text; });
}

Json json_parts::file_of(const FileChange& file) {
  return {{"path", file.path},
          {"added", file.added},
          {"removed", file.removed},
          {"binary", file.binary}};
}

Json json_parts::hold_of(const Hold& hold) {
  return {{"model", hold.model}, {"remaining_ms", hold.remaining.count()}, {"why", hold.why}};
}

Json json_parts::summary_of(const RunSummary& run) {
  return {{"run", run.run.text},
          {"kind", name_of(run.kind)},
          {"state", name_of(run.state)},
          {"title", run.title},
          {"branch", run.branch},
          {"started_ms", run.started.time_since_epoch().count()},
          {"elapsed_ms", run.elapsed.count()},
          {"counts", json_of(run.counts)},
          {"usage", usage_of(run.spent)},
          {"needs_person", run.needs_person}};
}

Json json_parts::worker_of(const WorkerView& worker) {
  return {{"id", worker.id.text},         {"slots", worker.slots},
          {"busy", worker.busy},          {"labels", worker.labels},
          {"draining", worker.draining},  {"silence_ms", worker.silence.count()},
          {"set_aside", worker.set_aside}};
}

Json json_parts::json_of(const TaskCounts& counts) {
  return {{"waiting", counts.waiting}, {"ready", counts.ready},         {"running", counts.running},
          {"queued", counts.queued},   {"reviewing", counts.reviewing}, {"done", counts.done},
          {"failed", counts.failed},   {"blocked", counts.blocked},     {"dropped", counts.dropped},
          {"skipped", counts.skipped}};
}

Json json_parts::json_of(const Need& need) {
  return {{"kind", name_of(need.kind)},
          {"task", or_null(need.task.text)},
          {"title", or_null(need.title)},
          {"text", or_null(need.text)}};
}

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
  add_gate_keys(object, status);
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
