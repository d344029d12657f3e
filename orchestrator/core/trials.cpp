#include "orchestrator/core/trials.h"

#include <algorithm>

#include "orchestrator/core/task_orders.h"

namespace afresh::merge_queue {
namespace {

// The whole gate for the first `length` entries.
std::vector<Trial> full_gate(const Run& run, std::size_t length) {
  std::vector<Trial> trials;
  const auto& checks = run.record.checks;
  for (std::size_t i = 0; i < checks.size() && checks[i].state != CheckState::unmeasured; ++i) {
    trials.push_back({{checks[i].command}, i, checks[i].state == CheckState::green});
  }
  for (std::size_t i = 0; i < length; ++i) {
    const auto& entry = run.batch().entries[i];
    if (!entry.recheck) continue;
    for (auto& command : own_checks(run, run.tasks[entry.task])) {
      const auto same = std::ranges::find(trials, command, &Trial::command);
      if (same == trials.end()) {
        trials.push_back({std::move(command), std::nullopt, true});
      } else {
        same->required = true;
      }
    }
  }
  return trials;
}

}  // namespace

std::size_t gated_length(const BatchRecord& batch) {
  return batch.phase == BatchPhase::bisecting ? (batch.green + batch.red) / 2
                                              : batch.entries.size();
}

std::vector<Trial> next_trials(const Run& run) {
  const auto& batch = run.batch();
  auto trials = full_gate(run, gated_length(batch));
  if (batch.phase == BatchPhase::bisecting) {
    std::erase_if(trials, [&](const Trial& trial) {
      return !trial.required || !failed_before(batch, trial);
    });
  }
  return trials;
}

bool failed_before(const BatchRecord& batch, const Trial& trial) {
  return std::ranges::find(batch.failed, trial.command) != batch.failed.end();
}

}  // namespace afresh::merge_queue
