#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "schemas/work.h"

namespace afresh {

struct ContextLimits {
  std::uint64_t window{};   // For a request and its reply together.
  std::uint64_t ceiling{};  // For a request.
};

// What one conversation learns about a model for all the others. Any thread may call.
class ProviderMemory {
 public:
  // The stated limits, or lower ones after an overflow.
  [[nodiscard]] ContextLimits limits(const Model& model);
  void lower_limits(const Model& model, ContextLimits limits);

  // How much longer a rate limit holds.
  [[nodiscard]] Duration hold(const Model& model);
  void hold_for(const Model& model, Duration duration);

 private:
  using Clock = std::chrono::steady_clock;

  struct Known {
    ContextLimits limits{};
    Clock::time_point held_until{};
  };

  Known& known(const Model& model);

  std::mutex mutex_;
  std::map<std::string, Known> models_;
};

}  // namespace afresh
