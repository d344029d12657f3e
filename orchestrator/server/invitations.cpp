#include "orchestrator/server/invitations.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <system_error>

#include "common/errors.h"
#include "common/text/text.h"
#include "orchestrator/server/state_folder.h"

// In STATE/keys, `server` holds the orchestrator's secret key. Each invitation is a file named
// after the peer's public key, so that looking one up is a single read, and holds one line:
// NAME ROLE MILLISECONDS_SINCE_1970.

namespace afresh {
namespace {

// Changes take turns. Readers need not, since each file appears and goes all at once.
Descriptor take_turn(const fs::path& folder) {
  make_private_folder(folder.parent_path());
  make_private_folder(folder);
  auto lock = Descriptor::open(folder, O_RDONLY);
  while (::flock(lock.get(), LOCK_EX) != 0) {
    if (errno != EINTR) {
      throw std::system_error(errno, std::generic_category(), "cannot lock " + folder.string());
    }
  }
  return lock;
}

std::optional<std::string> read_if_there(const fs::path& path) {
  try {
    return read_file(path);
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::no_such_file_or_directory) throw;
    return std::nullopt;
  }
}

std::optional<Invitation> parse_invitation(const std::string& public_key, const std::string& text) {
  std::istringstream words(text);
  std::string name;
  std::string role_name;
  Duration::rep created = 0;
  words >> name >> role_name >> created;
  const auto role = key_role_named(role_name);
  if (!words || !role || !name_kind::Word::accepts(name)) return std::nullopt;
  return Invitation{{name, *role}, public_key, Time(Duration(created))};
}

std::string free_name(Role role, const std::set<std::string>& taken) {
  for (std::size_t number = 1;; ++number) {
    auto name = fmt::format("{}-{}", name_of(role), number);
    if (!taken.contains(name)) return name;
  }
}

}  // namespace

Invitations::Invitations(const fs::path& state) : folder_(state / state_folder::keys) {}

KeyPair Invitations::server_key() const {
  const auto path = folder_ / "server";
  const auto turn = take_turn(folder_);
  if (!fs::exists(path)) replace_file(path, key_as_hex(KeyPair::generate().secret_key) + '\n');
  const auto secret = key_from_hex(trimmed(read_file(path)));
  if (!secret) {
    throw SettingsError(
        fmt::format("the orchestrator's key in {} is damaged. Restore it from a backup, or remove "
                    "it and invite every peer again",
                    path.string()));
  }
  return KeyPair::from_secret(*secret);
}

KeyFile Invitations::invite(Role role, const std::string& name) const {
  if (role == Role::owner) throw SettingsError("a key is for a worker or a client");
  if (!name.empty() && !name_kind::Word::accepts(name)) {
    throw SettingsError(
        fmt::format("'{}' cannot name a key. Use up to 64 letters, digits, '_' and '-', starting "
                    "with a letter or digit",
                    printable(name)));
  }
  if (name == "local") {
    throw SettingsError("'local' stands for the state folder's owner. Choose another name");
  }
  const auto server = server_key();

  const auto turn = take_turn(folder_);
  std::set<std::string> taken;
  for (const auto& invitation : list()) taken.insert(invitation.peer.name);
  if (taken.contains(name)) {
    throw SettingsError(
        fmt::format("there is a key named {} already. Choose another name, or revoke it", name));
  }
  KeyFile key{name.empty() ? free_name(role, taken) : name, role, server.public_key,
              KeyPair::generate()};
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  replace_file(folder_ / key_as_hex(key.pair.public_key),
               fmt::format("{} {} {}\n", key.name, name_of(role), now.time_since_epoch().count()));
  return key;
}

void Invitations::revoke(const std::string& name) const {
  const auto invitations = list();
  const auto found =
      std::ranges::find(invitations, name, [](const auto& each) { return each.peer.name; });
  if (found == invitations.end()) {
    throw SettingsError(
        fmt::format("there is no key named '{}' in {}. List the keys to see their "
                    "names",
                    printable(name), folder_.string()));
  }
  const auto turn = take_turn(folder_);
  fs::remove(folder_ / key_as_hex(found->public_key));
  // Otherwise a power cut could bring the key back.
  if (::fsync(turn.get()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write " + folder_.string());
  }
}

std::vector<Invitation> Invitations::list() const {
  std::vector<Invitation> invitations;
  if (!fs::exists(folder_)) return invitations;
  for (const auto& entry : fs::directory_iterator(folder_)) {
    const auto public_key = key_from_hex(entry.path().filename().string());
    if (!public_key) continue;
    const auto text = read_if_there(entry.path());
    if (!text) continue;
    if (auto invitation = parse_invitation(*public_key, *text)) {
      invitations.push_back(std::move(*invitation));
    } else {
      spdlog::warn("the invitation {} is damaged and lets nobody in. Remove it",
                   entry.path().string());
    }
  }
  std::ranges::sort(invitations, {},
                    [](const auto& each) { return std::tie(each.created, each.peer.name); });
  return invitations;
}

std::optional<Peer> Invitations::identify(const std::string& public_key) const {
  const auto text = read_if_there(folder_ / key_as_hex(public_key));
  const auto invitation = parse_invitation(public_key, text.value_or(""));
  if (!invitation) return std::nullopt;
  return invitation->peer;
}

}  // namespace afresh
