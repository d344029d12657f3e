#pragma once

#include <functional>
#include <stop_token>

#include "common/wire/link.h"
#include "worker/machine.h"

namespace afresh {

struct WorkerOptions {
  LinkOptions link{};
  WorkerName name{};
  fs::path cache{};
  std::uint32_t slots{};
  std::vector<std::string> labels{};
  Machine machine{};
  // How long a drain lets running iterations go on before it cuts them short and ships them.
  Duration drain_timeout{};
  std::function<void()> on_welcome{};  // The orchestrator has answered a heartbeat.
};

// Takes leases and runs each on a thread of its own. When `drain` fires it takes no more, hands
// back those it has with their work, leaves the pool and returns. When `quit` fires it ends its
// commands and returns without a word. Throws Refused if the orchestrator will not have it.
void run_worker(const WorkerOptions& options, const std::stop_token& drain,
                const std::stop_token& quit);

}  // namespace afresh
