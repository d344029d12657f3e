#include "worker/model/provider_memory.h"

#include <fmt/format.h>

#include <algorithm>

namespace afresh {

ContextLimits ProviderMemory::limits(const Model& model) {
  const std::scoped_lock lock(mutex_);
  return known(model).limits;
}

void ProviderMemory::lower_limits(const Model& model, ContextLimits limits) {
  const std::scoped_lock lock(mutex_);
  auto& old = known(model).limits;
  old = {std::min(old.window, limits.window), std::min(old.ceiling, limits.ceiling)};
}

Duration ProviderMemory::hold(const Model& model) {
  const std::scoped_lock lock(mutex_);
  const auto left = known(model).held_until - Clock::now();
  return std::max(std::chrono::floor<Duration>(left), Duration::zero());
}

void ProviderMemory::hold_for(const Model& model, Duration duration) {
  const std::scoped_lock lock(mutex_);
  auto& until = known(model).held_until;
  until = std::max(until, Clock::now() + duration);
}

ProviderMemory::Known& ProviderMemory::known(const Model& model) {
  // The stated limits are part of the key, so that a person who states new ones is believed.
  const auto key = fmt::format("{} {} {} {}", model.base_url, model.name, model.context_window,
                               model.context_ceiling);
  return models_.try_emplace(key, Known{{model.context_window, model.context_ceiling}})
      .first->second;
}

}  // namespace afresh
