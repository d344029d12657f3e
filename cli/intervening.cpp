#include "cli/intervening.h"

#include "cli/exit_status.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/view/full_status.h"
#include "common/edition.h"
#include "common/random.h"

namespace afresh {

Session session_for_changes(const PlaceFlags& place) {
  Session session(place, ServerOptions::Mode::local);
  // If the store says that it is running, its process died, and this one has no worker for it.
  if (session.connection().is_host()) session.stop_run(false);
  return session;
}

Heeded send_intervention(Session& session, Intervene request) {
  session.require_edition(oversight_edition);
  request.run = session.run;
  request.token = random_id();
  return session.connection().call<Heeded>(request);
}

int conclude_changes(Session& session, bool json) {
  const auto state = session.connection().call<RunStatus>(GetStatus{session.run}).state;
  if (state != RunState::running && state != RunState::done && state != RunState::cancelled)
    terminal::say("To go on:\n  " + session.command("resume"));
  if (json) print_json(with_overview(session, session.status()));
  return exit_status::done;
}

int intervene(const PlaceFlags& place, const Intervene& request) {
  auto session = session_for_changes(place);
  terminal::say(send_intervention(session, request).message);
  return conclude_changes(session, place.json);
}

}  // namespace afresh
