#include "cli/continuation.h"

#include <fmt/format.h>

#include "cli/opening.h"
#include "cli/prompt_file.h"
#include "cli/report.h"
#include "cli/settings.h"
#include "cli/terminal.h"
#include "cli/web/controls.h"
#include "common/brief_room.h"
#include "common/edition.h"

namespace afresh {

Continuation::Continuation(const PlaceFlags& place, const SettingsFlags& flags)
    : place_(place),
      detach_(flags.detach),
      checkout_(Checkout::here()),
      onlookers_(place, flags, checkout_),
      session_(place, ServerOptions::Mode::local, true),
      status_(session_.connection().call<RunStatus>(GetStatus{session_.run})) {
  if (session_.local() && detach_) throw SettingsError("--detach is for a cluster. Leave it out.");
  status_.spec.settings = with_flags(status_.spec.settings, flags);
  require_sound_gate(status_.spec);
  session_.require_edition(edition_for(status_.spec.settings));
  log_start_ = session_.end_of_log().next;
}

bool Continuation::is_elsewhere() {
  return session_.local() && !session_.connection().is_host();
}

int Continuation::resume(const std::optional<Retry>& retry) {
  set_going(retry);
  return see_through();
}

void Continuation::set_going(const std::optional<Retry>& retry) {
  if (is_elsewhere() && !web::waits_for_resume(session_.connection().whereabouts().state)) {
    throw SettingsError(fmt::format("run {} is running in another process. To follow it: {}",
                                    session_.run.text, session_.command("attach")));
  }
  if (retry) session_.require_edition(1);
  if (status_.state != RunState::done) refresh_prompt(session_, status_.spec);
  const bool reworded = retry && !retry->prompt.empty();
  require_brief_fits(reworded ? retry->prompt : status_.spec.prompt, status_.spec.settings);
  session_.connection().call<Done>(ResumeRun{session_.run, status_.spec.settings, retry});
}

int Continuation::see_through() {
  auto& connection = session_.connection();
  const auto now = connection.call<RunStatus>(GetStatus{session_.run});
  if (now.state == RunState::running) {
    if (const auto& local = session_.local(); local && connection.is_host())
      connection.start_worker(now.spec.settings, *local, checkout_);
    onlookers_.look.write(opening_of(now));
  }
  const FollowOptions options{log_start_, signals_, onlookers_, true, place_.json};
  return detach_ ? leave_running(session_, options) : follow(session_, checkout_, options);
}

}  // namespace afresh
