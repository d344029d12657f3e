#pragma once

#include <limits>
#include <optional>

#include "cli/connection.h"
#include "cli/flags.h"
#include "cli/local_state.h"

namespace afresh {

// A place in a run's log: after all that it holds so far.
constexpr std::uint64_t log_end = std::numeric_limits<std::uint64_t>::max();

// The standing orchestrator that --join or --state names, if either does.
std::optional<Whereabouts> standing_orchestrator(const PlaceFlags& place);

// The same, for the verbs that need one. Throws SettingsError.
Whereabouts require_standing_orchestrator(const PlaceFlags& place);

Whereabouts whereabouts_of(const LocalState& local, const RunId& run);

// Throws SettingsError unless the name is empty or fit for a run.
RunId run_named(const std::string& name, std::string_view flag);

// One run, and the way to its orchestrator.
class Session {
 public:
  // Finds --run, or else the repository's latest. `mode` is for a local run that no process holds.
  Session(const PlaceFlags& place, ServerOptions::Mode mode, bool patient = false);

  // For a run that is about to start.
  Session(PlaceFlags place, const Checkout& checkout, const RunId& name);

  [[nodiscard]] Connection& connection() { return *connection_; }
  [[nodiscard]] const std::optional<LocalState>& local() const { return local_; }

  // For a local run that never began: nothing is left of it, so its name is free again. The session
  // is over after this.
  void discard(const RepositoryId& repository);

  // Throws SettingsError if the orchestrator would ignore what a request of this edition says.
  void require_edition(std::uint16_t edition);

  // Pauses or cancels the run, and waits until it is at rest.
  void stop_run(bool cancel);

  // A page with no entries, for the log's length and the run's stored state.
  LogPage end_of_log();

  // With all of its tasks, or with all that report_of() needs.
  enum class Extent : std::uint8_t { whole, abridged };
  RunStatus status(Extent extent = Extent::whole);

  // No process holds the store, so nothing runs, whatever the store says.
  [[nodiscard]] bool is_orphaned() const { return inspecting_ && connection_->is_host(); }

  // For command lines to show the user.
  [[nodiscard]] std::string flags() const;
  [[nodiscard]] std::string command(std::string_view verb) const;

  RunId run;

 private:
  PlaceFlags place_;
  bool inspecting_ = false;
  std::optional<LocalState> local_;
  Reservation reservation_;
  std::unique_ptr<Connection> connection_;
};

}  // namespace afresh
