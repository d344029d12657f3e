// Sockets that carry descriptors from afresh to its keepers. All of it is async-signal-safe.
#pragma once

#include <array>
#include <cstddef>

namespace afresh::keeping {

// -1 stands for none.
using Descriptors = std::array<int, 6>;
constexpr Descriptors no_descriptors{-1, -1, -1, -1, -1, -1};

// Both set errno if they fail: to EPIPE if the other end has closed.
[[nodiscard]] bool send_bytes(int line, const void* bytes, std::size_t count,
                              const Descriptors& passed) noexcept;
[[nodiscard]] bool receive_bytes(int line, void* bytes, std::size_t count,
                                 Descriptors& passed) noexcept;

template <class Content>
bool send(int line, const Content& content, const Descriptors& passed = no_descriptors) noexcept {
  return send_bytes(line, &content, sizeof content, passed);
}

template <class Content>
[[nodiscard]] bool receive(int line, Content& content, Descriptors& passed) noexcept {
  return receive_bytes(line, &content, sizeof content, passed);
}

template <class Content>
[[nodiscard]] bool receive(int line, Content& content) noexcept {
  Descriptors none{};
  return receive(line, content, none);
}

}  // namespace afresh::keeping
