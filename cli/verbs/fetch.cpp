#include "cli/exit_status.h"
#include "cli/follow.h"
#include "cli/homecoming.h"
#include "cli/verbs.h"

namespace afresh::verbs {

int fetch(const PlaceFlags& place) {
  const auto checkout = Checkout::here();
  Session session(place, ServerOptions::Mode::inspect);
  const auto status = session.status();
  print_status(session, status, place.json, true, bring_everything(session, checkout, status));
  return exit_status::done;
}

}  // namespace afresh::verbs
