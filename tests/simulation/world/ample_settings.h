#pragma once

#include "schemas/work.h"

namespace afresh::simulation {

// A model, and limits that nothing meets unless a test lowers them.
inline Settings ample_settings() {
  return {.model = Model{.name = "compatible/m", .context_ceiling = 80'000},
          .limits = {.jobs = 1000,
                     .max_iterations = 30,
                     .max_steps = 100,
                     .max_tokens = 1'000'000'000,
                     .max_micro_usd = 1'000'000'000,
                     .max_time = std::chrono::hours(1000),
                     .check_timeout = std::chrono::hours(2)}};
}

}  // namespace afresh::simulation
