#include "orchestrator/core/standings.h"

#include <fmt/format.h>

#include <utility>

#include "common/limits.h"
#include "common/text/text.h"

namespace afresh::standings {
namespace {

// Long enough not to waste work on it, short enough that a mended worker rejoins by itself.
constexpr auto time_aside = std::chrono::minutes(5);
// One overruling could be a flaky check.
constexpr unsigned max_strikes = 2;

}  // namespace

void set_aside(Run& run, const WorkerId& worker, const Trouble& trouble,
               const Circumstances& circumstances) {
  const auto why = excerpt(trouble.message, limits::failure_bytes);
  if (!circumstances.alternatives) {
    const bool settings = trouble.cause == TroubleCause::settings;
    return run.halt({RunState::stopped, settings ? StopCause::settings : StopCause::machine, why});
  }
  if (!is_set_aside(run, worker, circumstances.now)) {
    run.log(LogKind::warning, fmt::format("worker {} is set aside: {}", worker.text, why));
  }
  run.transient.standings[worker] = {.aside_until = circumstances.now + time_aside,
                                     .aside_because = why};
}

bool is_set_aside(const Run& run, const WorkerId& worker, Time now) {
  const auto found = run.transient.standings.find(worker);
  return found != run.transient.standings.end() && now < found->second.aside_until;
}

bool trust(Run& run, const LeaseRecord& lease, bool passed, const Circumstances& circumstances) {
  auto& task = run.tasks.edit(lease.task);
  auto& standings = run.transient.standings;
  const auto doubted = std::exchange(task.doubted, {});
  if (!passed) {
    if (!doubted.empty() || standings[lease.worker].proven || !circumstances.alternatives)
      return true;
    task.doubted = lease.worker;
    return false;
  }
  standings[lease.worker].proven = true;
  if (doubted.empty() || doubted == lease.worker) return true;
  // Its baseline came from the same worker.
  task.failed_at_start = task.failed_at_start && standings[doubted].proven;
  if (!standings[doubted].proven && ++standings[doubted].strikes >= max_strikes) {
    set_aside(run, doubted,
              {TroubleCause::machine,
               "commands that pass on other workers fail there. Check its toolchain and disk."},
              {.now = circumstances.now, .alternatives = true});
  }
  return true;
}

}  // namespace afresh::standings
