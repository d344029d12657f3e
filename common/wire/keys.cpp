#include "common/wire/keys.h"

#include <fmt/format.h>
#include <zmq.h>

#include <array>
#include <charconv>
#include <map>
#include <system_error>

#include "common/errors.h"
#include "common/limits.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "schemas/ids.h"

namespace afresh {
namespace {

using RawKey = std::array<std::uint8_t, 32>;
constexpr std::size_t z85_length = 40;
using Z85Key = std::array<char, z85_length + 1>;

constexpr std::string_view format_version = "1";
constexpr std::size_t key_file_bytes = 64 * limits::kib;

// All that counts in a key file is ASCII, so dropping the rest undoes what editors and chat
// programs add: a byte order mark, the zeros of UTF-16, tabs and unbreakable spaces.
std::string ascii_lines(std::string_view bytes) {
  std::string text;
  for (const char c : bytes) {
    if (c == '\n' || c == '\r') text += '\n';
    if (c >= ' ' && c <= '~') text += c;
  }
  return text;
}

// The `name = value` lines of a key file. No error quotes a value, since any might be the secret.
class Fields {
 public:
  explicit Fields(fs::path path) : path_(std::move(path)) {
    for (const auto& line : split(ascii_lines(contents()), '\n')) {
      const auto equals = line.find('=');
      if (equals == std::string::npos) continue;
      values_.emplace(lower_case(trimmed(line.substr(0, equals))),
                      trimmed(line.substr(equals + 1)));
    }
  }

  [[nodiscard]] bool has(const std::string& name) const { return values_.contains(name); }

  [[nodiscard]] const std::string& value(const std::string& name) const {
    const auto [first, end] = values_.equal_range(name);
    if (first == end) reject(fmt::format("is incomplete: it has no `{}` line", name));
    if (std::next(first) != end) reject(fmt::format("has more than one `{}` line", name));
    return first->second;
  }

  [[nodiscard]] std::string key(const std::string& name) const {
    auto z85 = key_from_hex(value(name));
    if (!z85) reject(fmt::format("is cut short or damaged: `{}` is not 64 hex digits", name));
    return *z85;
  }

  [[noreturn]] void reject(std::string_view problem) const {
    throw SettingsError(
        fmt::format("the key file {} {}. Give --key a file with all that `afresh "
                    "invite` printed",
                    path_.string(), problem));
  }

 private:
  [[nodiscard]] std::string contents() const {
    try {
      return read_file(path_, 0, key_file_bytes);
    } catch (const std::system_error& error) {
      if (path_.string().find("secret =") != std::string::npos) {
        throw SettingsError("--key takes the path of a key file, and was given its contents");
      }
      reject(fmt::format("cannot be read: {}", error.code().message()));
    }
  }

  fs::path path_;
  std::multimap<std::string, std::string> values_;
};

}  // namespace

std::string_view name_of(Role role) {
  constexpr std::array<std::string_view, 3> names{"worker", "client", "owner"};
  return names.at(static_cast<std::size_t>(role));
}

std::optional<Role> key_role_named(std::string_view name) {
  for (const auto role : {Role::worker, Role::client}) {
    if (name == name_of(role)) return role;
  }
  return std::nullopt;
}

std::string key_as_hex(const std::string& z85) {
  RawKey raw{};
  if (z85.size() != z85_length || zmq_z85_decode(raw.data(), z85.c_str()) == nullptr) {
    throw std::invalid_argument("not a CURVE key");
  }
  return fmt::format("{:02x}", fmt::join(raw, ""));
}

std::optional<std::string> key_from_hex(std::string_view hex) {
  RawKey raw{};
  if (hex.size() != 2 * raw.size()) return std::nullopt;
  for (std::size_t i = 0; i < raw.size(); ++i) {
    const auto* digits = &hex[2 * i];
    if (std::from_chars(digits, digits + 2, raw.at(i), 16).ptr != digits + 2) return std::nullopt;
  }
  Z85Key z85{};
  return zmq_z85_encode(z85.data(), raw.data(), raw.size());
}

KeyPair KeyPair::generate() {
  Z85Key public_key{};
  Z85Key secret_key{};
  if (zmq_curve_keypair(public_key.data(), secret_key.data()) != 0) {
    throw std::system_error(zmq_errno(), std::generic_category(), "cannot make a key");
  }
  return {public_key.data(), secret_key.data()};
}

KeyPair KeyPair::from_secret(const std::string& secret_key) {
  Z85Key public_key{};
  if (secret_key.size() != z85_length ||
      zmq_curve_public(public_key.data(), secret_key.c_str()) != 0) {
    throw std::invalid_argument("not a CURVE key");
  }
  return {public_key.data(), secret_key};
}

std::string KeyFile::text() const {
  return fmt::format(
      "# An afresh key file. Keep it private: whoever has it can join as this {}.\n"
      "format = {}\nname = {}\nrole = {}\nserver = {}\npublic = {}\nsecret = {}\n",
      name_of(role), format_version, name, name_of(role), key_as_hex(server_key),
      key_as_hex(pair.public_key), key_as_hex(pair.secret_key));
}

KeyFile KeyFile::read(const fs::path& path) {
  const Fields fields(path);
  if (!fields.has("format") && !fields.has("server")) fields.reject("holds no afresh key");
  if (fields.value("format") != format_version) {
    fields.reject(fmt::format("is not of format {}, the one that this release of afresh reads",
                              format_version));
  }
  const auto& name = fields.value("name");
  if (!name_kind::Word::accepts(name)) fields.reject("has an invalid `name`");
  const auto role = key_role_named(lower_case(fields.value("role")));
  if (!role) fields.reject("has a `role` that is neither worker nor client");
  const auto server_key = fields.key("server");
  const auto public_key = fields.key("public");
  const auto pair = KeyPair::from_secret(fields.key("secret"));
  if (pair.public_key != public_key) fields.reject("is damaged: `secret` does not fit `public`");
  return {name, *role, server_key, pair};
}

}  // namespace afresh
