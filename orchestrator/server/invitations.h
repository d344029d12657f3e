#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/wire/listener.h"

namespace afresh {

struct Invitation {
  Peer peer{};
  std::string public_key{};
  Time created{};
};

// Who may connect. These are files in the state folder, so they can be changed whether or not the
// orchestrator is up, and by several processes at once. No peer's secret key is kept.
class Invitations {
 public:
  explicit Invitations(const fs::path& state);

  // Made on first use.
  [[nodiscard]] KeyPair server_key() const;

  // An empty name takes the first free ROLE-N. Throws SettingsError if it is invalid or taken.
  [[nodiscard]] KeyFile invite(Role role, const std::string& name) const;

  // Throws SettingsError if nobody has that name.
  void revoke(const std::string& name) const;

  [[nodiscard]] std::vector<Invitation> list() const;

  // Sees a change at once, and is cheap enough to ask for every request.
  [[nodiscard]] std::optional<Peer> identify(const std::string& public_key) const;

 private:
  fs::path folder_;  // STATE/keys
};

}  // namespace afresh
