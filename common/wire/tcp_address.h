#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace afresh {

// A host name has no address at the moment.
struct Unresolved : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct TcpAddress {
  std::string host{};  // A name or a number, without brackets.
  std::uint16_t port{};

  // Reads tcp://HOST:PORT, or throws SettingsError.
  static TcpAddress parse(const std::string& text);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_ipv6() const { return host.find(':') != std::string::npos; }

  // The host's numeric addresses, IPv4 first, or throws Unresolved. ZeroMQ by itself would only
  // ever try one of them, and binds to no name.
  [[nodiscard]] std::vector<TcpAddress> resolve() const;
};

}  // namespace afresh
