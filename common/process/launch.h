#pragma once
// Starting a program. This takes the place of Boost 1.81's launchers, which allocate and call
// exit() in the child, and leak a pipe to the children of other threads.

#include <sys/types.h>

#include <csignal>
#include <span>
#include <string>
#include <vector>

#include "common/process/process.h"

namespace afresh {

// A child arranges its descriptors below this number, so those that it is given lie above.
constexpr int reserved_descriptors = 3;

// Takes over what a system call returned, moved clear of the reserved numbers. Throws for -1.
Descriptor descriptor_for_child(int number);

// Opens a pair of connected sockets. Returns the child's end.
Descriptor socket_for_child(Descriptor& ours);

// Throws std::system_error for this errno.
[[noreturn]] void fail_to_start(int cause);

// Blocks every signal in this thread, so that no handler of afresh runs in a new child.
class BlockedSignals {
 public:
  BlockedSignals();
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals();

 private:
  sigset_t previous_{};
};

// A file in memory that holds `bytes`. Unlike a pipe, it cannot block us or raise SIGPIPE when
// nobody reads it.
Descriptor file_in_memory(std::string_view bytes);

// Writes at its start.
void overwrite(const Descriptor& file, std::string_view bytes);

// No handler of afresh's may run in a child, and what afresh ignores would stay ignored there.
// Async-signal-safe.
void restore_default_signals() noexcept;

// What a child is started from, in a form that can pass to another process. Async-signal-safe.
struct Birth {
  // The program, its folder, its words and its variables, each with a NUL after it.
  std::span<char> text{};
  std::size_t words{};
  int input = -1;
  int output = -1;
  int errors = -1;
  bool signals_are_default = false;  // In the parent, so that the child need not see to it.

  [[nodiscard]] std::size_t pointers_needed() const noexcept;

  // Starts the program in a session of its own; it gets `death_signal` if the calling thread dies.
  // Returns -1 and sets errno if there is no room for a process. A program that cannot be executed
  // says why on its stderr and exits with 126.
  [[nodiscard]] pid_t start(char** pointers, int death_signal) const noexcept;
};

// All that a child needs, made ready beforehand, as nothing may allocate between fork and exec.
class Launch {
 public:
  // Throws SettingsError for a missing program. An open `input` is its stdin.
  explicit Launch(const Invocation& invocation, Descriptor input = {});
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  [[nodiscard]] Birth birth();

  // Call once the child has its copies.
  void close_child_ends();

  // The reading ends of the pipes; -1 for a stream that goes elsewhere.
  [[nodiscard]] int output() const { return output_.get(); }
  [[nodiscard]] int errors() const { return errors_.get(); }

 private:
  std::string text_;
  std::size_t words_;
  Descriptor child_input_;
  Descriptor child_output_;
  Descriptor child_errors_;
  Descriptor output_;
  Descriptor errors_;
};

}  // namespace afresh
