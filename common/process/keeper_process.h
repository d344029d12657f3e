// The far end of a Keeper's line, and what passes along it.
#pragma once

#include <cstddef>
#include <cstdint>

namespace afresh {

struct Confinement;

namespace keeping {

enum class Instruction : std::uint8_t { start, discard_output, ask_all_to_end };

// The descriptors that come with `start`, in this order.
enum Passed : std::uint8_t { text, input, output, errors, output_reader, errors_reader };

struct Message {
  Instruction instruction{};
  bool stay{};  // For another command, if this one leaves nothing behind.
  std::size_t text_bytes{};
  std::size_t words{};
};

struct Report {
  int exit_code{};  // Or a negated errno, if the command could not start.
  int idle{};       // Not 0 if the keeper waits for another command.
};

constexpr int line_number = 0;

// Moves `line` to `line_number` and closes all else, which would keep a lock, a socket or another
// keeper's line open after afresh has closed it.
void keep_only(int line) noexcept;

// Call in a new fork, with every signal blocked and left to its default.
[[noreturn]] void become_keeper(int line, const Confinement* inside) noexcept;

}  // namespace keeping
}  // namespace afresh
