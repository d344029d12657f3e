#include "cli/web/routes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include "cli/view/full_status.h"
#include "cli/web/web_json.h"
#include "common/errors.h"
#include "common/limits.h"
#include "common/random.h"
#include "common/text/json_value.h"
#include "common/text/text.h"

namespace afresh::web {
namespace {

constexpr std::uint32_t tasks_per_answer = 400;
// The longest list that a message between peers can hold.
constexpr std::size_t most_awaited = 65'536;
constexpr std::uint32_t patch_bytes = 128 * limits::kib;
// An answer gathers pages of the log, since a filter may leave little of each.
constexpr int log_pages_per_answer = 20;
constexpr std::size_t log_bytes_per_answer = limits::mib;

constexpr auto acts =
    std::to_array<std::pair<std::string_view, Act>>({{"advise", Act::advise},
                                                     {"edit-thought", Act::edit_thought},
                                                     {"fresh", Act::fresh},
                                                     {"answer", Act::answer},
                                                     {"add", Act::add},
                                                     {"drop", Act::drop},
                                                     {"revert", Act::revert},
                                                     {"approve", Act::approve},
                                                     {"reject", Act::reject}});

HttpError no_route(const Call& call) {
  return {404, fmt::format("there is no route {} {}.", call.is_post ? "POST" : "GET",
                           headline(call.path, 200))};
}

std::string parameter(const Call& call, const std::string& name) {
  const auto found = call.query.find(name);
  return found == call.query.end() ? "" : found->second;
}

// 0 if it is empty.
template <class Number>
Number number_in(std::string_view text, std::string_view what) {
  Number number{};
  const auto* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (text.empty() || (error == std::errc{} && stop == end)) return number;
  throw HttpError(400, fmt::format("{} takes a whole number, not '{}'.", what, headline(text, 80)));
}

template <class Id>
Id name_in(const std::string& text, std::string_view what) {
  if (text.empty() || Id{text}.valid()) return {text};
  throw HttpError(400, fmt::format("'{}' cannot be {}.", headline(text, 80), what));
}

std::string text_in(const JsonValue& body, const std::string& key) {
  const auto value = body[key];
  if (value.present() && !value.is_text()) throw HttpError(400, key + " must be a string.");
  return value.text();
}

std::string show_run(Line& line, const RunId& run) {
  // First, so that the status is no older than this place in the log.
  const auto log_length = line.ask<LogPage>(ReadLog{run, log_end}).next;
  auto status = line.ask<RunStatus>(GetStatus{.run = run, .overview = true});
  const bool live = line.live();
  if (!live && status.state == RunState::running && status.overview) {
    status.state = RunState::paused;
    status.reason = "no process is running it";
    put_to_rest(*status.overview);
  }
  return run_json(status, live, log_length);
}

std::vector<TaskView> tasks_on(Line& line, const GetStatus& request) {
  auto tasks = line.ask<RunStatus>(request).tasks;
  for (auto& task : tasks) {
    if (task.state == TaskState::running && !line.live()) task.state = TaskState::ready;
  }
  return tasks;
}

std::string show_tasks(Line& line, const RunId& run, const Call& call) {
  GetStatus request{run, number_in<std::uint32_t>(parameter(call, "from"), "from"),
                    tasks_per_answer};
  for (const auto& number : split(parameter(call, "numbers"), ',')) {
    request.numbers.push_back(number_in<std::uint32_t>(number, "numbers"));
  }
  const auto tasks = tasks_on(line, request);
  if (request.numbers.empty()) {
    request.numbers.resize(tasks.size());
    std::iota(request.numbers.begin(), request.numbers.end(), request.first_task);
  }
  return tasks_json(tasks, request.numbers);
}

std::string show_task(Line& line, const RunId& run, const std::string& place) {
  const auto number = number_in<std::uint32_t>(place, "a task's place");
  const auto tasks = tasks_on(line, {.run = run, .numbers = {number}});
  if (tasks.empty()) throw HttpError(404, fmt::format("run {} has no task {}.", run.text, number));
  return task_json(run, tasks.front(), number);
}

std::string show_log(Line& line, const RunId& run, const Call& call) {
  const auto with = [&](const std::string& name) { return parameter(call, name) == "1"; };
  const bool own_only = with("own");
  ReadLog request{.run = run,
                  .from = number_in<std::uint64_t>(parameter(call, "from"), "from"),
                  .transcripts = with("transcripts"),
                  .details = with("transcripts"),
                  .marks = with("marks"),
                  .task = name_in<TaskId>(parameter(call, "task"), "a task's id")};
  LogPage gathered{.more = true};
  std::size_t bytes = 0;
  for (int i = 0; gathered.more && i < log_pages_per_answer && bytes < log_bytes_per_answer; ++i) {
    auto page = line.ask<LogPage>(request);
    request.from = gathered.next = page.next;
    gathered.more = page.more;
    for (auto& entry : page.entries) {
      if (own_only && !entry.task.empty()) continue;
      bytes += sizeof entry + entry.text.size();
      gathered.entries.push_back(std::move(entry));
    }
  }
  return log_json(gathered);
}

std::string show_diff(Line& line, const RunId& run, const Call& call) {
  const auto offset = number_in<std::uint64_t>(parameter(call, "offset"), "offset");
  auto diff = line.ask<Diff>(
      GetDiff{run, parameter(call, "task"), name_in<CommitId>(parameter(call, "from"), "a commit"),
              name_in<CommitId>(parameter(call, "to"), "a commit"), offset, patch_bytes});
  // A piece ends with a whole line, or at least with a whole character.
  auto last = diff.patch.rfind('\n');
  if (last == std::string::npos) {
    const auto lead = std::ranges::find_if(diff.patch.rbegin(), diff.patch.rend(), [](char byte) {
      return (static_cast<unsigned char>(byte) & 0xC0U) != 0x80U;
    });
    if (const auto upto = diff.patch.rend() - lead; upto > 1) last = upto - 2;
  }
  if (diff.more && last != std::string::npos) diff.patch.resize(last + 1);
  return diff_json(diff, offset + diff.patch.size());
}

std::string show_workers(Orchestrators& orchestrators, const Call& call) {
  const auto run = name_in<RunId>(parameter(call, "run"), "a run's name");
  if (orchestrators.are_local() && run.empty()) return workers_json({});
  return workers_json(orchestrators.line_to(run)->ask<Workers>(ListWorkers{}));
}

Heeded control(Controls& controls, const RunId& run, const std::string& name, const Call& call) {
  const auto body = JsonValue::parse(call.body.empty() ? "{}" : call.body);
  if (!body.is_object()) throw HttpError(400, "the body must be a JSON object.");
  if (name == "pause" || name == "cancel") return {{}, controls.stop_run(run, name == "cancel")};
  if (name == "steer") return {{}, controls.steer({run, text_in(body, "text")})};
  if (name == "resume") {
    return {{},
            controls.resume(run, {text_in(body, "max_cost"), text_in(body, "max_tokens"),
                                  text_in(body, "max_time")})};
  }
  const auto* const act = std::ranges::find(acts, name, &decltype(acts)::value_type::first);
  if (act == acts.end()) throw no_route(call);
  Intervene request{.run = run,
                    .token = random_id(),
                    .act = act->second,
                    .task = text_in(body, "task"),
                    .text = text_in(body, "text"),
                    .title = text_in(body, "title"),
                    .check = text_in(body, "check")};
  const auto after = body["after"];
  if (after.present() && !after.dump().starts_with('[')) {
    throw HttpError(400, "after must be a list of tasks' ids.");
  }
  const auto ids = after.items();
  if (ids.size() > most_awaited) {
    throw HttpError(
        400, fmt::format("after names over {} tasks. Name only the last ones.", most_awaited));
  }
  for (const auto& id : ids) {
    request.after.push_back(name_in<TaskId>(id.is_text() ? id.text() : id.dump(), "a task's id"));
  }
  return controls.intervene(request);
}

std::string route(const Call& call, Orchestrators& orchestrators, Controls& controls) {
  if (call.path == "/api/runs" && !call.is_post) {
    return runs_json(orchestrators.runs(), orchestrators.name(), orchestrators.are_local());
  }
  if (call.path == "/api/workers" && !call.is_post) return show_workers(orchestrators, call);
  constexpr std::string_view prefix = "/api/runs/";
  if (!call.path.starts_with(prefix)) throw no_route(call);
  const auto parts = split(call.path.substr(prefix.size()), '/');
  if (parts.empty() || parts.front().empty()) throw no_route(call);
  const auto run = name_in<RunId>(parts.front(), "a run's name");
  if (call.is_post) {
    if (parts.size() != 2) throw no_route(call);
    return heeded_json(control(controls, run, parts[1], call));
  }
  const auto line = orchestrators.line_to(run);
  if (parts.size() == 1) return show_run(*line, run);
  if (parts.size() == 3 && parts[1] == "tasks") return show_task(*line, run, parts[2]);
  if (parts.size() != 2) throw no_route(call);
  if (parts[1] == "tasks") return show_tasks(*line, run, call);
  if (parts[1] == "log") return show_log(*line, run, call);
  if (parts[1] == "diff") return show_diff(*line, run, call);
  throw no_route(call);
}

}  // namespace

std::string answer(const Call& call, Orchestrators& orchestrators, Controls& controls) {
  try {
    return route(call, orchestrators, controls);
  } catch (const Refused& refusal) {
    if (refusal.cause != RefusalCause::invalid) throw HttpError(502, refusal.what());
    throw HttpError(call.is_post ? 409 : 404, refusal.what());
  } catch (const SettingsError& error) {
    throw HttpError(400, error.what());
  } catch (const Unreachable& error) {
    throw HttpError(502, error.what());
  } catch (const Interrupted&) {
    throw HttpError(503, "the dashboard is closing.");
  }
}

}  // namespace afresh::web
