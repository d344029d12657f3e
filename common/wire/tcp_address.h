#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace afresh {

struct TcpAddress {
  std::string host{};  // A name or a number, without brackets.
  std::uint16_t port{};

  // Reads tcp://HOST:PORT, or throws SettingsError.
  static TcpAddress parse(const std::string& text);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_ipv6() const { return host.find(':') != std::string::npos; }

  // The host's numeric addresses, IPv4 first. Throws if it has none at the moment. ZeroMQ by itself
  // would only ever try one of them, and binds to no name.
  [[nodiscard]] std::vector<TcpAddress> resolve() const;
};

}  // namespace afresh
