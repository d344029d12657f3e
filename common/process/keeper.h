#pragma once

#include <chrono>
#include <cstdint>

#include "common/process/launch.h"

namespace afresh {

// A process, forked by the nursery, that runs a command and adopts every process that the command
// leaves behind. It exits when it has no descendants, and kills them all when its line to afresh
// closes, which the kernel sees to if afresh is killed. It needs no namespace, cgroup or privilege,
// and joins a confined command in its own.
class Keeper {
 public:
  // `stay`: if the command leaves nothing behind, it waits for another in place of exiting.
  enum class Afterwards : std::uint8_t { exit, stay };

  explicit Keeper(const Confinement* inside);
  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;
  ~Keeper();  // Kills the descendants and waits for them.

  // For one that is new or idle. Closes the child's ends of `launch`.
  void start(Launch& launch, Afterwards afterwards);

  // Becomes readable when the command has ended.
  [[nodiscard]] int line() const { return line_.get(); }

  // Waits for the command. Call it once.
  [[nodiscard]] int exit_code();

  // Whether it has stayed, which exit_code() finds out.
  [[nodiscard]] bool is_idle() const { return idle_; }

  // afresh has stopped reading, so the keeper must, lest background processes block or get SIGPIPE.
  void discard_output() const;

  [[nodiscard]] bool ends_by(std::chrono::steady_clock::time_point deadline) const;

  void ask_all_to_end() const;  // SIGTERM.
  void kill_all() const;

 private:
  Descriptor line_;
  Descriptor text_ = file_in_memory("");  // Of each command in turn.
  pid_t pid_;
  bool idle_ = false;
};

}  // namespace afresh
