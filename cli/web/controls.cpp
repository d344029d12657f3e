#include "cli/web/controls.h"

#include <fmt/format.h>

#include <utility>

#include "cli/exit_status.h"
#include "cli/settings.h"
#include "cli/terminal.h"
#include "common/errors.h"
#include "common/limits.h"
#include "common/sleep.h"
#include "common/text/text.h"
#include "orchestrator/web/http_server.h"

namespace afresh::web {
namespace {

using Clock = std::chrono::steady_clock;

// In a run's folder. Locked while its process waits for the page.
constexpr const char* waiting_file = "waiting";
// Unlike the path that it reads as, this link leads to the program even after that is deleted.
constexpr const char* running_program = "/proc/self/exe";
// From here on an exit status tells of a program that could not be run, or that a signal ended.
constexpr int first_abnormal_status = 126;
constexpr Duration glance = std::chrono::milliseconds(100);
constexpr auto longest_farewell = std::chrono::seconds(30);

HttpError failure_of(const Finished& child) {
  const auto said = trimmed(child.errors);
  return {409, said.empty() ? fmt::format("afresh ended with the status {}.", child.exit_code)
                            : excerpt(said, limits::failure_bytes)};
}

// Any other status of `resume` says how the run ended, which the page shows by itself.
bool failed_to_resume(const Finished& child) {
  return child.exit_code == exit_status::bad_usage ||
         (child.exit_code >= first_abnormal_status && child.exit_code != exit_status::interrupted);
}

bool has_ended(const std::shared_future<Finished>& child, Duration patience = {}) {
  return child.wait_for(patience) == std::future_status::ready;
}

void require_open(const RunStatus& status) {
  if (status.state != RunState::done && status.state != RunState::cancelled) return;
  throw HttpError(409, fmt::format("run {} is {}.", status.run.text, name_of(status.state)));
}

}  // namespace

bool waits_for_resume(const fs::path& run_folder) {
  return fs::exists(run_folder / waiting_file) && !try_lock(run_folder / waiting_file);
}

Controls::Controls(const PlaceFlags& place, Orchestrators& orchestrators, std::stop_token stop)
    : program_(fs::read_symlink(running_program)),
      state_(place.state),
      orchestrators_(orchestrators),
      stop_(std::move(stop)) {}

void Controls::follow(const RunId& run, bool hosts) {
  followed_ = run;
  hosts_ = hosts;
}

void Controls::forget_pause() {
  const std::scoped_lock lock(mutex_);
  holds_paused_ = false;
  waiting_.reset();
}

RunStatus Controls::status_on(Line& line, const RunId& run) const {
  auto status = line.ask<RunStatus>(GetStatus{run});
  if (line.live() || orchestrators_.are_local()) return status;
  throw HttpError(409, nobody_serves(line.whereabouts()));
}

template <class Expected>
Expected Controls::change(const RunId& run, const Request& request) {
  const auto line = orchestrators_.line_to(run);
  std::ignore = status_on(*line, run);
  // Not on the line, which may be a snapshot. This holds the lock, if it is free, for one request.
  return Connection(line->whereabouts(), ServerOptions::Mode::upkeep)
      .call<Expected>(request, stop_);
}

Invocation Controls::verb(const std::string& name, const RunId& run) const {
  // After an upgrade that is the new program, as in a terminal.
  const auto program = fs::exists(program_) ? program_.string() : running_program;
  Invocation invocation{.words = {program, name, "--run", run.text},
                        .environment = current_environment(),
                        .output_limit = limits::output_bytes};
  if (!state_.empty()) invocation.words.push_back("--state=" + state_);
  return invocation;
}

std::string Controls::stop_run(const RunId& run, bool cancel) {
  const auto line = orchestrators_.line_to(run);
  const auto status = status_on(*line, run);
  require_open(status);
  if (!line->live()) {
    // The verb also brings the run's work into the repository.
    const auto child = run_program(verb(cancel ? "cancel" : "pause", run), stop_);
    if (!child.succeeded()) throw failure_of(child);
    return cancel ? "Cancelled. Its work is kept." : "Paused.";
  }
  if (run == followed_ && !cancel && status.state == RunState::running) {
    const std::scoped_lock lock(mutex_);
    holds_paused_ = true;
    if (hosts_ && !waiting_) waiting_ = try_lock(line->whereabouts().state / waiting_file);
  }
  change<Done>(run, StopRun{run, cancel});
  return cancel ? "Cancelling. Its work is kept." : "Pausing, and saving the work so far.";
}

std::string Controls::resume(const RunId& run, const NewCaps& caps) {
  const auto line = orchestrators_.line_to(run);
  auto status = status_on(*line, run);
  require_open(status);
  const auto would_work = [&] {
    return !orchestrators_.are_local() || waits_for_resume(line->whereabouts().state) ||
           (line->live() && status.state == RunState::running);
  };
  // A process whose run has just come to rest is still writing its report.
  for (const auto end = Clock::now() + longest_farewell;
       line->live() && !would_work() && Clock::now() < end && sleep_for(glance, stop_);) {
    status = status_on(*line, run);
  }
  if (would_work()) {
    const SettingsFlags flags{
        .max_tokens = caps.tokens, .max_cost = caps.cost, .max_time = caps.time};
    change<Done>(run, ResumeRun{run, with_flags(status.spec.settings, flags)});
  } else {
    resume_in_child(*line, run, caps);
  }
  return "Resumed.";
}

void Controls::resume_in_child(Line& line, const RunId& run, const NewCaps& caps) {
  auto invocation = verb("resume", run);
  if (!caps.cost.empty()) invocation.words.push_back("--max-cost=" + caps.cost);
  if (!caps.tokens.empty()) invocation.words.push_back("--max-tokens=" + caps.tokens);
  if (!caps.time.empty()) invocation.words.push_back("--max-time=" + caps.time);
  std::shared_future<Finished> child;
  {
    const std::scoped_lock lock(mutex_);
    auto& latest = children_[run];
    if (!latest.valid() || has_ended(latest, glance)) {
      latest = std::async(std::launch::async, [invocation] { return run_program(invocation); });
    }
    child = latest;
  }
  while (!has_ended(child, glance)) {
    if (status_on(line, run).state == RunState::running && line.live()) return;
  }
  if (failed_to_resume(child.get())) throw failure_of(child.get());
}

std::string Controls::steer(const Steer& advice) {
  change<Done>(advice.run, advice);
  return "Sent. It is read in the next context.";
}

Heeded Controls::intervene(const Intervene& request) {
  return change<Heeded>(request.run, request);
}

void Controls::pause_children() {
  const std::scoped_lock lock(mutex_);
  for (const auto& [run, child] : children_) {
    if (has_ended(child)) continue;
    terminal::say(
        fmt::format("Waiting for run {}, which the page resumed, to save its work.", run.text));
    run_program(verb("pause", run));
    child.wait();
  }
}

}  // namespace afresh::web
