#include "orchestrator/core/caps.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/spend.h"
#include "common/text/units.h"
#include "orchestrator/core/activity.h"

namespace afresh::caps {
namespace {

// A renewal covers about this many requests, so that few steps wait for a write to the store.
constexpr std::uint64_t requests_per_renewal = 4;

// Why one more task is not to start. Empty if it may. Like every reason to stop at a cap, it begins
// with the flag.
std::string shortfall(const Run& run) {
  const auto& ended = run.record.ended;
  if (ended.tasks == 0) return {};
  const auto& limits = run.limits();
  const auto tokens = amount(ended.spent).tokens / ended.tasks;
  const auto micro_usd = ended.spent.micro_usd / ended.tasks;
  const auto left = Allowance{limits.max_tokens, limits.max_micro_usd} - amount(run.record.spent);
  const auto tasks = run.leases.open(LeaseKind::task) + 1;
  if (left.tokens < tasks * tokens) {
    return fmt::format("--max-tokens {} leaves {}, and a task takes about {}", limits.max_tokens,
                       format_count(left.tokens), format_count(tokens));
  }
  if (left.micro_usd < tasks * micro_usd) {
    return fmt::format("--max-cost {} leaves {}, and a task takes about {}",
                       format_usd(limits.max_micro_usd), format_usd(left.micro_usd),
                       format_usd(micro_usd));
  }
  const auto time = ended.time / ended.tasks + run.record.gate_time;
  if (run.record.elapsed + time <= limits.max_time) return {};
  return fmt::format("--max-time {} leaves {}, and a task and its gate take about {}",
                     format_duration(limits.max_time),
                     format_duration(limits.max_time - run.record.elapsed), format_duration(time));
}

std::string refusal_of(const Run& run, const Allowance& need) {
  const auto available = run.available();
  if (available.tokens == 0)
    return fmt::format("--max-tokens {} is used up", run.limits().max_tokens);
  if (available.micro_usd == 0 && need.micro_usd > 0) {
    return fmt::format("--max-cost {} is used up", format_usd(run.limits().max_micro_usd));
  }
  if (available.tokens < need.tokens) {
    return fmt::format("--max-tokens {} leaves {}, and the next request could take {}",
                       run.limits().max_tokens, format_count(available.tokens),
                       format_count(need.tokens));
  }
  return fmt::format("--max-cost {} leaves {}, and the next request could take {}",
                     format_usd(run.limits().max_micro_usd), format_usd(available.micro_usd),
                     format_usd(need.micro_usd));
}

// Empty unless a lost worker may have spent what it never reported.
std::string unreported(const Run& run, bool in_tokens) {
  const auto held = run.leases.held();
  if ((in_tokens ? held.tokens : held.micro_usd) == 0) return {};
  return fmt::format(". Workers that were lost may have spent {} more than is shown, which counts",
                     in_tokens ? counted(held.tokens, "token") : format_usd(held.micro_usd));
}

void allow(Run& run, LeaseRecord lease, const Allowance& need, const Allowance& burst = {}) {
  const auto available = run.available();
  const auto share = [&](std::uint64_t Allowance::* part) {
    const auto wanted = std::max(need.*part * requests_per_renewal, burst.*part * 2);
    // Near a cap it takes no more than it needs, so that other leases are not starved.
    return std::max(need.*part, std::min(wanted, available.*part / 2 / run.limits().jobs));
  };
  lease.allowance =
      amount(lease.spent) + Allowance{share(&Allowance::tokens), share(&Allowance::micro_usd)};
  run.leases.put(lease);
}

// Requests seldom cost their worst case, so most of what an open lease holds comes back.
bool more_may_come_back(const Run& run) {
  return std::ranges::any_of(run.leases.all(), [](const auto& entry) {
    const auto& lease = entry.second;
    return !lease.lost && !covers(amount(lease.spent), lease.allowance);
  });
}

// The oldest lease goes first, so that a small budget finishes some tasks rather than a part of
// each.
void serve_waiting(Run& run) {
  auto& waiting = run.transient.waiting;
  for (; !waiting.empty(); waiting.erase(waiting.begin())) {
    const auto [number, need] = *waiting.begin();
    const auto lease = run.leases.all().find(number);
    // An outside agent cannot wait, and gives its lease back instead.
    const bool left =
        lease == run.leases.all().end() || lease->second.lost || lease->second.closing;
    if (covers(run.available(), need)) {
      if (!left) allow(run, lease->second, need);
      continue;
    }
    if (!left && more_may_come_back(run)) return;
    run.transient.short_of = need;
    if (!left) run.stop_lease(number);
  }
}

}  // namespace

void renew(Run& run, LeaseNumber number, const Allowance& need, const Allowance& burst) {
  auto lease = run.leases[number];
  if (lease.closing) return;
  lease.allowance = amount(lease.spent);
  run.leases.put(lease);
  if (run.transient.waiting.empty() && covers(run.available(), need)) {
    allow(run, lease, need, burst);
    return;
  }
  run.transient.waiting[number] = need;
  serve_waiting(run);
}

void pass_time(Run& run, Duration passed) {
  run.record.elapsed += passed;
  if (run.record.elapsed < run.limits().max_time) return;
  run.halt({RunState::stopped, StopCause::cap,
            fmt::format("--max-time {} is used up", format_duration(run.limits().max_time))});
}

bool too_near_for_new_task(const Run& run) {
  return !shortfall(run).empty();
}

void mind(Run& run) {
  serve_waiting(run);
  auto& need = run.transient.short_of;
  if (need && covers(run.available(), *need)) need.reset();
  if (run.leases.open() > 0 || activity::is_landing(run)) return;
  if (need) {
    const auto refusal = refusal_of(run, *need);
    run.halt({RunState::stopped, StopCause::cap,
              refusal + unreported(run, refusal.starts_with("--max-tokens"))});
  } else if (!run.record.rest_after_update && !run.tasks.in(TaskState::ready).empty() &&
             activity::startable(run).empty()) {
    run.halt({RunState::stopped, StopCause::cap, shortfall(run)});
  }
}

}  // namespace afresh::caps
