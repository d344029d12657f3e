#pragma once

#include <stop_token>
#include <thread>

namespace afresh {

// Turns the first SIGINT, SIGTERM or SIGHUP into a stop request. A second SIGINT ends the process
// at once. Make it before any other thread.
class Signals {
 public:
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  [[nodiscard]] std::stop_token received() const { return received_.get_token(); }

 private:
  std::stop_source received_;
  std::jthread thread_;
};

}  // namespace afresh
