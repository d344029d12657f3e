#include "common/wire/throttled_log.h"

#include <spdlog/spdlog.h>

namespace afresh {

void ThrottledLog::warn(const std::string& topic, const std::string& line, Clock::time_point now) {
  const std::scoped_lock lock(mutex_);
  auto& state = topics_[topic];
  if (now < state.quiet_until) {
    ++state.left_out;
    return;
  }
  if (state.left_out == 0) {
    spdlog::warn("{}", line);
  } else {
    spdlog::warn("{} ({} more like this went unlogged)", line, state.left_out);
  }
  state = {now + std::chrono::minutes(1), 0};
}

}  // namespace afresh
