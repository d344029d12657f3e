#include <fmt/format.h>

#include "cli/exit_status.h"
#include "cli/homecoming.h"
#include "cli/json.h"
#include "cli/merging/merging.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "common/errors.h"

namespace afresh::verbs {
namespace {

int merge(const PlaceFlags& place) {
  const auto checkout = Checkout::here();
  Session session(place, ServerOptions::Mode::inspect);
  const auto status = session.status();
  if (status.state == RunState::running) {
    throw SettingsError(
        fmt::format("run {} is still running. Wait for it with `{}`, or stop it first.",
                    status.run.text, session.command("attach")));
  }
  if (status.head == status.spec.base) {
    throw SettingsError(
        fmt::format("nothing has landed in run {}, so there is nothing to merge. `{}` says why.",
                    status.run.text, session.command("status")));
  }
  bring_everything(session, checkout, status);
  auto done = merge_run(checkout, status, session.command("update"));
  if (status.state != RunState::done) {
    done += fmt::format("\nThe run is {}, so this is only what has landed so far.",
                        name_of(status.state));
  }
  if (place.json) {
    terminal::say(done);
    print_json(status);
  } else {
    terminal::print(done);
  }
  return exit_status::done;
}

}  // namespace

void add_merge(Grammar& grammar) {
  grammar.plain_verb("merge", "Take a run's result into the current branch", merge);
}

}  // namespace afresh::verbs
