#include "cli/json_parts.h"

#include "cli/terminal.h"

namespace afresh::json_parts {

std::string line_of(const Json& value) {
  return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

void print(const Json& value) {
  terminal::print(line_of(value));
}

Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json usage_of(const Spend& spent, bool priced) {
  const auto usd = static_cast<double>(spent.micro_usd) / 1e6;
  return {{"input_tokens", spent.input_tokens},
          {"output_tokens", spent.output_tokens},
          {"cost_usd", priced || spent.micro_usd > 0 ? Json(usd) : Json()}};
}

Json ids_of(const std::vector<TaskId>& ids) {
  return list_of(ids, [](const TaskId& id) { return id.text; });
}

Json file_of(const FileChange& file) {
  return {{"path", file.path},
          {"added", file.added},
          {"removed", file.removed},
          {"binary", file.binary}};
}

Json check_of(const CheckView& check) {
  return {{"command", check.command}, {"state", name_of(check.state)}, {"flaky", check.flaky}};
}

Json hold_of(const Hold& hold) {
  return {{"model", hold.model}, {"remaining_ms", hold.remaining.count()}, {"why", hold.why}};
}

Json summary_of(const RunSummary& run) {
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

Json worker_of(const WorkerView& worker) {
  return {{"id", worker.id.text},         {"slots", worker.slots},
          {"busy", worker.busy},          {"labels", worker.labels},
          {"draining", worker.draining},  {"silence_ms", worker.silence.count()},
          {"set_aside", worker.set_aside}};
}

Json json_of(const TaskCounts& counts) {
  return {{"waiting", counts.waiting}, {"ready", counts.ready},         {"running", counts.running},
          {"queued", counts.queued},   {"reviewing", counts.reviewing}, {"done", counts.done},
          {"failed", counts.failed},   {"blocked", counts.blocked},     {"dropped", counts.dropped},
          {"skipped", counts.skipped}};
}

Json json_of(const Need& need) {
  return {{"kind", name_of(need.kind)},
          {"task", or_null(need.task.text)},
          {"title", or_null(need.title)},
          {"text", or_null(need.text)}};
}

}  // namespace afresh::json_parts
