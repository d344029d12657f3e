#include "common/process/bounded_output.h"

#include <fmt/format.h>

namespace afresh {

void BoundedOutput::append(std::string_view bytes) {
  kept_ += bytes;
  // The slack keeps the cost of moving the tail in proportion to what arrives.
  if (kept_.size() / 2 > limit_) drop_middle();
}

std::string BoundedOutput::text() && {
  drop_middle();
  if (dropped_ > 0) kept_.insert(limit_ / 2, fmt::format("\n[... {} bytes cut ...]\n", dropped_));
  return std::move(kept_);
}

void BoundedOutput::drop_middle() {
  if (kept_.size() <= limit_) return;
  const auto excess = kept_.size() - limit_;
  kept_.erase(limit_ / 2, excess);
  dropped_ += excess;
}

}  // namespace afresh
