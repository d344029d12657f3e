#include "cli/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>

#include "cli/logging.h"
#include "common/errors.h"
#include "common/limits.h"
#include "common/text/file_placeholder.h"
#include "orchestrator/server/state_folder.h"

namespace afresh {
namespace {

using Mode = ServerOptions::Mode;

// Local runs are the only ones that a client may take up by itself.
std::unique_ptr<Connection> connect_to_standing(const Whereabouts& where, Mode mode, bool patient) {
  auto connection = std::make_unique<Connection>(where, Mode::inspect, patient);
  if (mode != Mode::inspect && connection->is_host()) {
    throw SettingsError(nobody_serves(where));
  }
  return connection;
}

void add_other_tasks(RunStatus& status, Connection& connection) {
  const auto count = std::min<std::uint32_t>(status.task_count, limits::tasks_per_run);
  status.tasks.reserve(count);
  while (status.tasks.size() < count) {
    const auto next = static_cast<std::uint32_t>(status.tasks.size());
    auto page = connection.call<RunStatus>(GetStatus{status.run, next, count - next});
    if (page.tasks.empty()) return;
    std::ranges::move(page.tasks, std::back_inserter(status.tasks));
  }
}

}  // namespace

std::optional<Whereabouts> standing_orchestrator(const PlaceFlags& place) {
  if (!place.join.empty() || !place.key.empty()) {
    cluster_link(place.join, place.key, Role::client);
    return Whereabouts{.address = place.join, .key_file = place.key};
  }
  if (place.state.empty()) return std::nullopt;
  const auto state = fs::absolute(place.state);
  if (!fs::exists(state / state_folder::store)) return std::nullopt;
  return Whereabouts{.state = state, .repositories = state / state_folder::repositories};
}

Whereabouts require_standing_orchestrator(const PlaceFlags& place) {
  if (auto where = standing_orchestrator(place)) return *where;
  throw SettingsError(
      "this needs a standing orchestrator. Give the --state DIR of `afresh serve`, or --join and "
      "--key.");
}

Whereabouts whereabouts_of(const LocalState& local, const RunId& run) {
  return {.state = local.folder_of(run), .repositories = local.repositories()};
}

RunId run_named(const std::string& name, std::string_view flag) {
  // refs/afresh/lessons is not a run's.
  if (name.empty() || (RunId{name}.valid() && name != "lessons")) return {name};
  throw SettingsError(fmt::format(
      "{} cannot be '{}'. Use up to 64 letters, digits, '-' and '_', and not 'lessons'.", flag,
      name));
}

Session::Session(const PlaceFlags& place, Mode mode, bool patient)
    : run(run_named(place.run, "--run")), place_(place), inspecting_(mode == Mode::inspect) {
  if (const auto where = standing_orchestrator(place)) {
    connection_ = connect_to_standing(*where, mode, patient);
    if (run.empty()) run = connection_->call<RunName>(FindRun{Checkout::here().id()}).run;
    return;
  }
  const auto& local = local_.emplace(Checkout::here(), place.state);
  run = local.find(run);
  if (!inspecting_) log_to_file(local.folder_of(run) / "afresh.log");
  connection_ = std::make_unique<Connection>(whereabouts_of(local, run), mode);
}

Session::Session(PlaceFlags place, const Checkout& checkout, const RunId& name)
    : run(name), place_(std::move(place)) {
  if (const auto where = standing_orchestrator(place_)) {
    connection_ = connect_to_standing(*where, Mode::local, true);
    return;
  }
  const auto& local = local_.emplace(checkout, place_.state);
  reservation_ = local.reserve(name, checkout.next_run_number());
  run = reservation_.run;
  log_to_file(local.folder_of(run) / "afresh.log");
  connection_ = std::make_unique<Connection>(whereabouts_of(local, run), Mode::local);
}

void Session::discard(const RepositoryId& repository) {
  connection_.reset();
  if (local_) local_->discard(run, repository);
}

void Session::require_edition(std::uint16_t edition) {
  if (edition == 0 || local_ || connection_->call<Workers>(ListWorkers{}).edition >= edition)
    return;
  throw SettingsError(
      "the orchestrator runs an older afresh, which lacks what this command asks for. Upgrade it.");
}

void Session::stop_run(bool cancel) {
  connection_->call<Done>(StopRun{run, cancel});
  while (connection_->call<LogPage>(ReadLog{run, log_end, false, true}).state ==
         RunState::running) {
  }
}

LogPage Session::end_of_log() {
  return connection_->call<LogPage>(ReadLog{run, log_end});
}

RunStatus Session::status(Extent extent) {
  constexpr auto all = std::numeric_limits<std::uint32_t>::max();
  auto whole = connection_->call<RunStatus>(
      GetStatus{.run = run, .task_limit = all, .abridge = extent == Extent::abridged});
  if (!whole.left_out) add_other_tasks(whole, *connection_);
  if (is_orphaned() && whole.state == RunState::running) {
    whole.state = RunState::paused;
    whole.reason =
        local_ ? "its process ended without finishing it" : "its orchestrator is not running";
    for (auto& task : whole.tasks) {
      if (task.state == TaskState::running) task.state = TaskState::ready;
    }
  }
  return whole;
}

std::string Session::command(std::string_view verb) const {
  return fmt::format("afresh {} {}", verb, flags());
}

std::string Session::flags() const {
  auto line = "--run " + run.text;
  if (!place_.directory.empty()) line += " -C " + shell_quoted(place_.directory);
  if (!place_.join.empty()) {
    return fmt::format("{} --join {} --key {}", line, shell_quoted(place_.join),
                       shell_quoted(place_.key));
  }
  return place_.state.empty() ? line : line + " --state " + shell_quoted(place_.state);
}

}  // namespace afresh
