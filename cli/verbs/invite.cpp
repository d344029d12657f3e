#include <fmt/chrono.h>
#include <fmt/format.h>

#include "cli/exit_status.h"
#include "cli/json.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "common/errors.h"
#include "common/text/text.h"

namespace afresh::verbs {
namespace {

void print_table(const std::vector<Invitation>& invitations) {
  if (invitations.empty()) terminal::say("Nobody is invited yet.");
  for (const auto& [peer, key, created] : invitations) {
    terminal::print(fmt::format("{:<24} {:<7} since {:%Y-%m-%d}", peer.name, name_of(peer.role),
                                fmt::localtime(std::chrono::system_clock::to_time_t(created))));
  }
}

}  // namespace

int invite(const PlaceFlags& place, const InviteFlags& flags) {
  const Invitations invitations(fs::absolute(place.state));
  if (flags.list && place.json) {
    print_json(invitations.list());
  } else if (flags.list) {
    print_table(invitations.list());
  } else if (!flags.revoke.empty()) {
    invitations.revoke(flags.revoke);
    terminal::say(fmt::format("The key of {} no longer works.", flags.revoke));
  } else if (const auto role = key_role_named(flags.role)) {
    make_private_folder(place.state);
    const auto key = invitations.invite(*role, flags.name);
    terminal::print(trimmed(key.text()));
    terminal::say(fmt::format("Invited {}. Keep its key file secret; `--revoke {}` ends it.",
                              key.name, key.name));
  } else {
    throw SettingsError("give --role worker, --role client, --list or --revoke NAME.");
  }
  return exit_status::done;
}

}  // namespace afresh::verbs
