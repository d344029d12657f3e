#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "cli/cargo.h"
#include "cli/continuation.h"
#include "cli/exit_status.h"
#include "cli/grammar.h"
#include "cli/homecoming.h"
#include "cli/json.h"
#include "cli/run_facts.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "common/brief_room.h"
#include "common/text/units.h"

namespace afresh::verbs {
namespace {

UpdateRun request_for(const Continuation& run, const std::string& revision) {
  const auto& repository = run.checkout().repository();
  auto name = revision;
  if (name.empty()) name = repository.git({{"branch", "--show-current"}});
  if (name.empty()) name = "HEAD";
  const auto commit = repository.resolve(revision.empty() ? "HEAD" : revision);
  if (!commit)
    throw SettingsError(
        fmt::format("'{}' names no commit here. Give a branch, such as main.", name));
  return {run.status().run, *commit, name, run.status().spec.settings};
}

bool has_landed(Continuation& run, const CommitId& commit) {
  auto& session = run.session();
  const auto status = session.connection().call<RunStatus>(GetStatus{session.run});
  if (status.begun && makes_branch(status.spec)) bring_branch(session, run.checkout(), status);
  const auto& repository = run.checkout().repository();
  return !repository.present({status.head}).empty() && repository.is_ancestor(commit, status.head);
}

int update(const Grammar& grammar, const std::string& revision) {
  Continuation run(grammar.place, grammar.settings);
  auto& session = run.session();
  auto request = request_for(run, revision);
  require_brief_fits(run.status().spec.prompt, request.settings);
  const auto conclude = [&](const std::string& news) {
    terminal::say(news);
    if (grammar.place.json) print_json(session.status());
    return exit_status::done;
  };
  // The request is also what drops an earlier update that failed.
  if (has_landed(run, request.commit) &&
      std::ranges::none_of(session.status().tasks, is_failed_update)) {
    return conclude(fmt::format("The branch {} has all of {} already.", run.status().spec.branch,
                                request.name));
  }
  const bool running = run.status().state == RunState::running;
  const bool orphaned = running && session.local() && !run.is_elsewhere();
  // Its process died, and an update is not meant to set the rest of it going.
  if (orphaned) session.stop_run(false);
  session.require_edition(1);
  for (const auto& note :
       admit_cargo(request.settings.workspace, cargo_of(run.checkout(), request.commit))) {
    terminal::say("Note: " + note);
  }
  send_with_cargo(session.connection(), run.checkout(), run.status().spec.repository,
                  request.commit);
  session.connection().call<Done>(request);
  if (run.is_elsewhere() || (running && !orphaned)) {
    return conclude(fmt::format("Run {} will merge {} ({}) through its gate. To follow it:\n  {}",
                                session.run.text, request.name, short_hash(request.commit),
                                session.command("attach")));
  }
  const auto exit = run.see_through();
  if (grammar.settings.detach || exit == exit_status::interrupted) return exit;
  return has_landed(run, request.commit) ? exit_status::done
                                         : std::max(exit, exit_status::work_left);
}

}  // namespace

void add_update(Grammar& grammar) {
  const auto revision = std::make_shared<std::string>();
  auto verb = grammar.parser.verb(
      "update", "Merge your newer commits into a run's branch, through its gate",
      "update origin/main", [&grammar, revision] { return update(grammar, *revision); });
  verb.option("revision", "REF", *revision, "What to merge [the branch that you are on]");
  grammar.continuation_flags(verb);
}

}  // namespace afresh::verbs
