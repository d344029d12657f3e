#include "cli/web/web_json.h"

#include <nlohmann/json.hpp>

#include "cli/homecoming.h"
#include "cli/json_parts.h"
#include "cli/run_facts.h"
#include "common/agents/agent_traits.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "worker/agent/context_log.h"

namespace afresh::web {
namespace {

using namespace json_parts;

std::string text_of(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

double usd(std::uint64_t micro_usd) {
  return static_cast<double>(micro_usd) / 1e6;
}

Json slot_of(const LeaseView& lease) {
  return {{"lease", static_cast<std::uint64_t>(lease.lease)},
          {"kind", name_of(lease.kind)},
          {"worker", lease.worker.text},
          {"task", or_null(lease.task.text)},
          {"title", lease.title},
          {"step", name_of(lease.step)},
          {"iteration", lease.iteration},
          {"busy_ms", lease.busy.count()},
          {"usage", usage_of(lease.spent)}};
}

Json need_of(const Need& need) {
  return {{"kind", name_of(need.kind)},
          {"task", or_null(need.task.text)},
          {"title", need.title},
          {"text", need.text}};
}

Json queue_of(const QueueView& queue) {
  return {{"phase", queue.size == 0 ? Json() : Json(name_of(queue.phase))},
          {"size", queue.size},
          {"tasks", ids_of(queue.tasks)},
          {"green", queue.green},
          {"red", queue.red},
          {"culprits", queue.culprits}};
}

Json limits_of(const Limits& caps) {
  return {{"jobs", caps.jobs},
          {"max_iterations", caps.max_iterations},
          {"max_tokens", caps.max_tokens},
          {"max_cost_usd", usd(caps.max_micro_usd)},
          {"max_time_ms", caps.max_time.count()}};
}

Json row_of(const TaskView& task, std::uint32_t number) {
  return {{"number", number},
          {"id", task.id.text},
          {"title", task.title},
          {"state", name_of(task.state)},
          {"awaits_review", task.awaits_review},
          {"verified", task.verified},
          {"iterations", task.iterations},
          {"cause", or_null(task.cause)},
          {"after", ids_of(task.after)},
          {"parent", or_null(task.parent.text)},
          {"group", or_null(task.group.text)},
          {"busy_ms", task.busy.count()},
          {"usage", usage_of(task.spent)}};
}

Json mark_of(const Mark& mark) {
  if (mark.kind == MarkKind::spend) return {{"kind", "spend"}, {"usage", usage_of(mark.spent)}};
  if (mark.kind == MarkKind::task) {
    return {{"kind", "task"},
            {"number", mark.number},
            {"state", name_of(mark.state)},
            {"iterations", mark.iterations},
            {"commit", or_null(mark.commit.text)}};
  }
  return {{"kind", mark.kind == MarkKind::lease_opened ? "lease_opened" : "lease_ended"},
          {"lease", static_cast<std::uint64_t>(mark.lease)},
          {"lease_kind", name_of(mark.lease_kind)},
          {"worker", mark.worker.text}};
}

Json context_of(const LogEntry& logged) {
  const auto entry = context_entry_of(logged);
  if (!entry) return {};
  if (entry->kind == ContextEntry::Kind::open) {
    return {{"kind", "open"},
            {"id", entry->context},
            {"purpose", entry->purpose},
            {"iteration", entry->iteration}};
  }
  if (entry->kind != ContextEntry::Kind::reply) return {};
  return {{"kind", "request"},
          {"id", entry->context},
          {"input_tokens", entry->usage.input},
          {"cached_tokens", entry->usage.cache_read},
          {"ceiling", entry->ceiling}};
}

}  // namespace

std::string runs_json(std::span<const RunSummary> runs, const std::string& place, bool local) {
  return text_of({{"place", place}, {"local", local}, {"runs", list_of(runs, summary_of)}});
}

std::string run_json(const RunStatus& status, bool live, std::uint64_t log_length) {
  const auto& spec = status.spec;
  const auto& settings = spec.settings;
  const auto& tests = status.tests;
  const auto overview = status.overview.value_or(Overview{});
  const auto& recipe = spec.source.plan ? spec.source.plan->path : spec.exec;
  return text_of(
      {{"run", status.run.text},
       {"kind", name_of(spec.kind)},
       {"state", name_of(status.state)},
       {"stopping", overview.stopping},
       {"live", live},
       {"at_cap", status.cause == StopCause::cap},
       {"reason", or_null(status.reason)},
       {"prompt", excerpt(spec.prompt.empty() ? recipe : spec.prompt, limits::output_bytes)},
       {"model", settings.model ? Json(settings.model->name) : Json()},
       {"has_agent", has_agent(settings)},
       {"branch", spec.branch},
       {"base", spec.base.text},
       {"head", status.head.text},
       {"started_ms", overview.started.time_since_epoch().count()},
       {"elapsed_ms", status.elapsed.count()},
       {"time_left_ms",
        overview.time_left == Duration{} ? Json() : Json(overview.time_left.count())},
       {"usage", usage_of(status.spent, has_cost(status))},
       {"limits", limits_of(settings.limits)},
       {"task_count", status.task_count},
       {"counts", json_of(overview.counts)},
       {"needs", list_of(overview.needs, need_of)},
       {"slots", list_of(overview.leases, slot_of)},
       {"queue", queue_of(overview.queue)},
       {"gate_runs", status.gate_runs},
       {"checks", list_of(status.checks, check_of)},
       {"tests", {{"green", tests.green}, {"red", tests.red}, {"goals", tests.goals}}},
       {"holds", list_of(status.holds, hold_of)},
       {"log_length", log_length}});
}

std::string tasks_json(std::span<const TaskView> tasks, std::span<const std::uint32_t> numbers) {
  auto rows = Json::array();
  for (std::size_t i = 0; i < tasks.size(); ++i) rows.push_back(row_of(tasks[i], numbers[i]));
  return text_of({{"tasks", std::move(rows)}});
}

std::string task_json(const RunId& run, const TaskView& task, std::uint32_t number) {
  auto object = row_of(task, number);
  object.update({{"brief", task.brief},
                 {"summary", task.summary},
                 {"notes", task.notes},
                 {"answer", or_null(task.answer)},
                 {"failure", or_null(task.failure)},
                 {"commit", or_null(task.landed.text)},
                 {"ref", task.unlanded.empty() ? Json() : Json(unlanded_ref(run, task.id))},
                 {"reverted_by", or_null(task.reverted_by.text)}});
  return text_of(object);
}

std::string log_json(const LogPage& page) {
  auto entries = Json::array();
  for (const auto& entry : page.entries) {
    Json object{{"position", entry.position},
                {"time_ms", entry.time.time_since_epoch().count()},
                {"kind", name_of(entry.kind)},
                {"task", or_null(entry.task.text)}};
    if (entry.mark) {
      object["mark"] = mark_of(*entry.mark);
    } else if (entry.kind == LogKind::detail) {
      object["kind"] = "context";
      object["context"] = context_of(entry);
      if (object["context"].is_null()) continue;
    } else {
      object["text"] = entry.text;
    }
    entries.push_back(std::move(object));
  }
  return text_of({{"entries", std::move(entries)}, {"next", page.next}, {"more", page.more}});
}

std::string diff_json(const Diff& diff, std::uint64_t next) {
  return text_of({{"from", or_null(diff.from.text)},
                  {"to", or_null(diff.to.text)},
                  {"file_count", diff.file_count},
                  {"added", diff.added},
                  {"removed", diff.removed},
                  {"files", list_of(diff.files, file_of)},
                  {"patch", diff.patch},
                  {"next", next},
                  {"more", diff.more}});
}

std::string workers_json(const Workers& workers) {
  return text_of({{"workers", list_of(workers.workers, worker_of)}});
}

std::string heeded_json(const Heeded& heeded) {
  return text_of({{"task", or_null(heeded.task.text)}, {"message", heeded.message}});
}

}  // namespace afresh::web
