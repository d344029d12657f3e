#include "worker/workspace/turns.h"

#include "common/errors.h"

namespace afresh {

Turns::Turn::Turn(Turns& turns, std::uint32_t limit, const std::stop_token& stop,
                  std::optional<Duration> patience)
    : turns_(turns), counts_(limit > 0) {
  if (!counts_) return;
  std::unique_lock lock(turns.mutex_);
  const auto place = turns.waiting_.emplace(turns.waiting_.end());
  const auto is_next = [&] { return turns.waiting_.begin() == place && turns.under_way_ < limit; };
  const bool reached =
      patience ? place->wait_for(lock, stop, *patience, is_next) : place->wait(lock, stop, is_next);
  turns.waiting_.erase(place);
  turns.wake_next();
  if (!reached && stop.stop_requested()) throw Interrupted();
  ++turns.under_way_;
}

Turns::Turn::~Turn() {
  if (!counts_) return;
  const std::scoped_lock lock(turns_.mutex_);
  --turns_.under_way_;
  turns_.wake_next();
}

void Turns::wake_next() {
  if (!waiting_.empty()) waiting_.front().notify_one();
}

}  // namespace afresh
