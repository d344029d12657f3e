#include "cli/view/events.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/json_parts.h"
#include "cli/run_facts.h"

namespace afresh {
namespace {

using namespace json_parts;

Time now() {
  return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

void emit(std::string_view name, const RunId& run, const Json& keys, Time time = now()) {
  Json event{{"event", name}, {"time_ms", time.time_since_epoch().count()}, {"run", run.text}};
  event.update(keys);
  print(event);
}

void emit_run(const RunStatus& status) {
  emit("run", status.run,
       {{"state", name_of(status.state)},
        {"reason", or_null(status.reason)},
        {"kind", name_of(status.spec.kind)},
        {"branch", status.spec.branch},
        {"base", status.spec.base.text}});
}

// Those of `needs` that `others` lacks.
void emit_needs(const RunId& run, std::string_view state, const std::vector<Need>& needs,
                const std::vector<Need>& others) {
  for (const auto& need : needs) {
    if (std::ranges::find(others, need) != others.end()) continue;
    auto keys = json_of(need);
    keys["state"] = state;
    emit("need", run, keys);
  }
}

}  // namespace

RunEvents::RunEvents(const RunStatus& status)
    : run_(status.run), priced_(has_cost(status)), state_(status.state) {
  emit_run(status);
}

void RunEvents::take(const LogEntry& entry) const {
  const auto task = or_null(entry.task.text);
  const auto& mark = entry.mark;
  if (!mark) {
    emit("log", run_, {{"kind", name_of(entry.kind)}, {"task", task}, {"text", entry.text}},
         entry.time);
  } else if (mark->kind == MarkKind::task) {
    emit("task", run_,
         {{"task", task},
          {"state", name_of(mark->state)},
          {"iterations", mark->iterations},
          {"commit", or_null(mark->commit.text)}},
         entry.time);
  } else if (mark->kind == MarkKind::spend) {
    emit("spend", run_, {{"usage", usage_of(mark->spent, priced_)}}, entry.time);
  } else {
    emit("lease", run_,
         {{"lease", static_cast<std::uint64_t>(mark->lease)},
          {"state", mark->kind == MarkKind::lease_opened ? "opened" : "ended"},
          {"kind", name_of(mark->lease_kind)},
          {"task", task},
          {"worker", mark->worker.text}},
         entry.time);
  }
}

void RunEvents::take(const RunStatus& status) {
  if (const auto& overview = status.overview) {
    if (std::exchange(counts_, overview->counts) != overview->counts) {
      const auto left = overview->time_left.count();
      emit("progress", run_,
           {{"counts", json_of(overview->counts)},
            {"time_left_ms", left > 0 ? Json(left) : Json()}});
    }
    emit_needs(run_, "ended", needs_, overview->needs);
    emit_needs(run_, "opened", overview->needs, needs_);
    needs_ = overview->needs;
  }
  if (std::exchange(state_, status.state) != status.state) emit_run(status);
}

void RunEvents::end(const RunStatus& status, int exit_status) {
  take(status);
  emit("result", run_,
       {{"exit_status", exit_status}, {"error", nullptr}, {"status", json_of(status)}});
}

void RunEvents::end(const std::exception& error) const {
  emit("result", run_, {{"exit_status", nullptr}, {"error", error.what()}, {"status", nullptr}});
}

}  // namespace afresh
