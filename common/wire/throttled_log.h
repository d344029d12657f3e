#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace afresh {

// Warns at most once a minute on each topic, so that a peer that keeps trying cannot fill the
// disk. Topics are never forgotten: make them of nothing that a stranger chooses. Any thread.
class ThrottledLog {
 public:
  using Clock = std::chrono::steady_clock;

  void warn(const std::string& topic, const std::string& line,
            Clock::time_point now = Clock::now());

 private:
  struct Topic {
    Clock::time_point quiet_until{};
    std::uint64_t left_out{};
  };

  std::mutex mutex_;
  std::map<std::string, Topic> topics_;
};

}  // namespace afresh
