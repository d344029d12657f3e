#include "cli/hand_off/need_watch.h"

#include <algorithm>

#include "cli/run_facts.h"

namespace afresh {

std::optional<std::vector<Need>> NeedWatch::take(const Overview& overview, Clock::time_point now) {
  const auto count = count_needs(overview);
  std::set<Key> listed;
  std::vector<Need> fresh;
  for (const auto& need : overview.needs) {
    const auto key = listed.emplace(need.kind, need.task, need.text).first;
    if (!told_.contains(*key)) fresh.push_back(need);
  }
  // One that has been met may come again. Only a whole list shows which have.
  if (count <= listed.size())
    std::erase_if(told_, [&](auto& key) { return !listed.contains(key); });
  count_told_ = std::min(count_told_, count);
  if (count == 0) gap_ = {};

  if (fresh.empty() && count == count_told_) return std::nullopt;
  if (last_ && now < *last_ + std::max(gap_, first_gap)) return std::nullopt;
  told_.merge(listed);
  count_told_ = count;
  last_ = now;
  gap_ = std::clamp(2 * gap_, first_gap, longest_gap);
  return fresh;
}

}  // namespace afresh
