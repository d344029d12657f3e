#include "common/wire/tcp_address.h"

#include <fmt/format.h>
#include <netdb.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <memory>
#include <stdexcept>

#include "common/errors.h"
#include "common/text/text.h"

namespace afresh {
namespace {

bool is_host(std::string_view text, std::string_view punctuation) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || punctuation.find(static_cast<char>(c)) != std::string::npos;
  });
}

[[noreturn]] void reject(const std::string& text) {
  throw SettingsError(
      fmt::format("'{}' is not an address. Write tcp://HOST:PORT, such as tcp://10.0.0.5:7000 or, "
                  "for IPv6, tcp://[::1]:7000",
                  printable(text)));
}

}  // namespace

TcpAddress TcpAddress::parse(const std::string& text) {
  constexpr std::string_view scheme = "tcp://";
  const auto colon = text.rfind(':');
  if (!text.starts_with(scheme) || colon < scheme.size()) reject(text);

  TcpAddress address{text.substr(scheme.size(), colon - scheme.size())};
  const auto* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + colon + 1, end, address.port);
  if (error != std::errc{} || rest != end) reject(text);

  auto& host = address.host;
  if (host == "*") host = "0.0.0.0";
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!is_host(host, bracketed && address.is_ipv6() ? ":%.-_" : ".-_")) reject(text);
  return address;
}

std::string TcpAddress::text() const {
  return is_ipv6() ? fmt::format("tcp://[{}]:{}", host, port)
                   : fmt::format("tcp://{}:{}", host, port);
}

std::vector<TcpAddress> TcpAddress::resolve() const {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(host.c_str(), nullptr, &wanted, &first); error != 0) {
    throw std::runtime_error(fmt::format("cannot look up {}: {}", host, ::gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> found(first, &::freeaddrinfo);

  std::vector<TcpAddress> addresses;
  for (const int family : {AF_INET, AF_INET6}) {
    for (const auto* each = first; each; each = each->ai_next) {
      if (each->ai_family != family) continue;
      std::array<char, NI_MAXHOST> number{};
      ::getnameinfo(each->ai_addr, each->ai_addrlen, number.data(), number.size(), nullptr, 0,
                    NI_NUMERICHOST);
      addresses.push_back({number.data(), port});
    }
  }
  return addresses;
}

}  // namespace afresh
