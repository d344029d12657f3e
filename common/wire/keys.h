#pragma once
// CURVE keys, and the key file that `afresh invite` prints.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "common/files.h"

namespace afresh {

enum class Role : std::uint8_t {
  worker,
  client,
  owner,  // Whoever can open the state folder's private socket. No key has this role.
};

std::string_view name_of(Role role);

// The role of that name, if a key can have it.
std::optional<Role> key_role_named(std::string_view name);

// Files spell a key in hexadecimal, since Z85 is full of characters that shells and YAML act on.
std::string key_as_hex(const std::string& z85);
std::optional<std::string> key_from_hex(std::string_view hex);

struct KeyPair {
  std::string public_key{};  // Both in Z85.
  std::string secret_key{};

  static KeyPair generate();
  static KeyPair from_secret(const std::string& secret_key);
};

// All that one peer needs to reach one orchestrator.
struct KeyFile {
  std::string name{};
  Role role{};
  std::string server_key{};
  KeyPair pair{};

  [[nodiscard]] std::string text() const;

  // Throws SettingsError, with the cause and the fix, and never quotes a secret.
  static KeyFile read(const fs::path& path);
};

}  // namespace afresh
