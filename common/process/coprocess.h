#pragma once

#include <future>
#include <string>
#include <string_view>

#include "common/process/bounded_output.h"
#include "common/process/process.h"

namespace afresh {

// A program of afresh's own choosing that answers one request after another, and exits at the end
// of its input. It is ended if afresh dies. One thread at a time, which need not be its maker.
class Coprocess {
 public:
  // It has exited before it gave all that was asked for.
  struct Ended : std::exception {
    explicit Ended(Finished how) : finished(std::move(how)) {}
    Finished finished;
  };

  explicit Coprocess(const Invocation& invocation);  // Throws as run_program() does.
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;
  ~Coprocess();  // Returns once it has exited.

  [[nodiscard]] bool is_running() const;

  // These wait for as long as it takes, and throw Ended.
  void send(std::string_view bytes);
  std::string read(std::size_t bytes);
  std::string read_until(char end);  // Drops `end`.

 private:
  struct Pipes;

  void exchange(std::string_view& unsent);
  std::string take(std::size_t bytes, std::size_t dropped);

  std::unique_ptr<Pipes> pipes_;
  std::future<int> exit_code_;
  std::string received_;
  std::size_t taken_ = 0;
  BoundedOutput errors_;
};

}  // namespace afresh
