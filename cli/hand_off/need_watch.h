#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "schemas/wire.h"

namespace afresh {

// Decides when to tell a person what a run needs of them: each need once, those that come together
// in one notice, and ever more rarely while nobody clears them.
class NeedWatch {
 public:
  using Clock = std::chrono::steady_clock;

  static constexpr Duration first_gap = std::chrono::seconds(5);
  static constexpr Duration longest_gap = std::chrono::minutes(15);

  // If a notice is due, the needs that it should name. They are none if all the new ones lie past
  // the overview's list.
  std::optional<std::vector<Need>> take(const Overview& overview, Clock::time_point now);

 private:
  using Key = std::tuple<NeedKind, TaskId, std::string>;

  std::set<Key> told_;
  std::uint64_t count_told_ = 0;
  std::optional<Clock::time_point> last_;
  Duration gap_{};
};

}  // namespace afresh
