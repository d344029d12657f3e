#include <fmt/chrono.h>
#include <fmt/format.h>

#include "cli/exit_status.h"
#include "cli/json.h"
#include "cli/own_folder.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "cli/view/table.h"
#include "common/errors.h"
#include "common/text/text.h"

namespace afresh::verbs {
namespace {

struct InviteFlags {
  std::string role{};
  std::string name{};
  std::string revoke{};
  bool list{};
};

void print_invitations(const std::vector<Invitation>& invitations) {
  if (invitations.empty()) terminal::say("Nobody is invited yet.");
  std::vector<TableRow> rows;
  rows.reserve(invitations.size());
  for (const auto& [peer, key, created] : invitations) {
    const auto day = fmt::localtime(std::chrono::system_clock::to_time_t(created));
    rows.push_back(
        row_of_texts({peer.name, name_of(peer.role), fmt::format("since {:%Y-%m-%d}", day)}));
  }
  for (const auto& line : aligned(rows)) terminal::print(line.text());
}

int invite(const PlaceFlags& place, const InviteFlags& flags) {
  const Invitations invitations(fs::absolute(place.state));
  if (flags.list && place.json) {
    print_json(invitations.list());
  } else if (flags.list) {
    print_invitations(invitations.list());
  } else if (!flags.revoke.empty()) {
    invitations.revoke(flags.revoke);
    terminal::say(fmt::format("The key of {} no longer works.", flags.revoke));
  } else if (const auto role = key_role_named(flags.role)) {
    keep_root_out_of(place.state);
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

}  // namespace

void add_invite(Grammar& grammar) {
  const auto flags = std::make_shared<InviteFlags>();
  auto verb = grammar.parser.verb("invite", "Print a key file for one peer, or list or revoke keys",
                                  "invite --state /var/lib/afresh --role worker > worker.key",
                                  [&grammar, flags] { return invite(grammar.place, *flags); });
  grammar.state_flag(verb, "The orchestrator's folder");
  verb.option("--role", "ROLE", flags->role, "worker or client").offers({"worker", "client"});
  verb.option("--name", "NAME", flags->name, "What to call the key [ROLE-N]");
  verb.flag("--list", flags->list, "List the keys that work");
  verb.option("--revoke", "NAME", flags->revoke, "End a key, on live connections too");
  verb.flag("--json", grammar.place.json, "With --list: print JSON");
}

}  // namespace afresh::verbs
