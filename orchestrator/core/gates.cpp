#include "orchestrator/core/gates.h"

#include <algorithm>

#include "orchestrator/core/merge_queue.h"
#include "orchestrator/core/placing.h"
#include "orchestrator/core/ratchet.h"
#include "orchestrator/core/test_ratchet.h"

namespace afresh::gates {
namespace {

// One gate run at a time: a second on the same worker would start in a cold clone, and fight the
// first for the processors and perhaps for a port.
bool is_free(const Member& member, const Run& run, Time now) {
  return member.slots > 0 && member.gates == 0 && placing::may_serve(member, run, now);
}

const Member* warmest_free(const Pool& pool, const Run& run, const WorkerId& warm, Time now) {
  const auto warmth = [&](const Member& member) {
    const auto found = run.transient.standings.find(member.id);
    return std::pair(found == run.transient.standings.end() ? 0 : found->second.gates,
                     member.id == warm);
  };
  const Member* best = nullptr;
  for (const auto& [id, member] : pool.members()) {
    if (is_free(member, run, now) && (best == nullptr || warmth(member) > warmth(*best)))
      best = &member;
  }
  return best;
}

// The first of them was counted when the lease was granted.
std::uint32_t further_runs(const Gated& gated) {
  std::uint32_t most = 1;
  for (const auto& result : gated.results) {
    most = std::max<std::uint32_t>(most, result.attempts + result.other_runs);
  }
  return most - 1;
}

// The results that no green parent can vouch for, should they be a broken worker's.
Gated unvouched(const Run& run, const Probe& probe, const Gated& gated) {
  Gated goals;
  for (std::size_t i = 0; probe.last_word && i < probe.roles.size(); ++i) {
    const auto& role = probe.roles[i];
    if (role.required || run.record.checks.at(role.check).state != CheckState::goal) continue;
    goals.results.push_back(gated.results[i]);
  }
  return goals;
}

void stop_needless_probes(Run& run, LeaseNumber answered) {
  if (run.leases.open(LeaseKind::gate) == 1) return;
  run.stop_leases([&](const LeaseRecord& lease) {
    if (lease.kind != LeaseKind::gate || lease.closing || lease.number == answered) return false;
    // One that is left over from a bisection may be for the very commit that is to be gated in
    // full.
    return run.batch().phase != BatchPhase::bisecting || !merge_queue::awaits(run, lease.probe);
  });
}

// Version 0.1 stored none with its leases. Their work is simply done again.
bool has_probe(const LeaseRecord& lease) {
  return !lease.probe.order.commit.empty();
}

}  // namespace

bool wanted(const Run& run) {
  if (!run.batch().entries.empty()) return merge_queue::wants_probe(run);
  return run.leases.open(LeaseKind::gate) == 0 && !run.transient.queue_job &&
         ratchet::needs_measuring(run);
}

const Member* place(const Pool& pool, const Run& run, const WorkerId& warm, Time now) {
  const auto* free = warmest_free(pool, run, warm, now);
  if (run.leases.open(LeaseKind::gate) > 0) return free;
  return placing::without_slot(pool, run, free ? free->id : warm, now);
}

Probe open(Run& run, const Pool& pool, Time now) {
  const auto workers = std::ranges::count_if(
      pool.members(), [&](const auto& entry) { return is_free(entry.second, run, now); });
  auto probe = run.batch().entries.empty()
                   ? ratchet::measuring_probe(run)
                   : merge_queue::next_probe(run, static_cast<std::size_t>(workers));
  if (!probe.order.commands.empty()) ++run.record.gate_runs;
  return probe;
}

GateOrder order(const Run& run, const LeaseRecord& lease) {
  if (!has_probe(lease)) return {run.record.head};
  auto order = lease.probe.order;
  for (std::size_t i = 0; i < order.commands.size(); ++i) {
    const auto& role = lease.probe.roles.at(i);
    if (role.of_gate) order.commands[i].known = test_ratchet::known(run, role.check);
  }
  return order;
}

bool answers(const LeaseRecord& lease, const Gated& gated) {
  const auto is_whole_or_may_not_be = [](const GateCommand& command, const CheckResult& result) {
    return !result.partial || !command.only.empty();
  };
  return !has_probe(lease) ||
         std::ranges::equal(lease.probe.order.commands, gated.results, is_whole_or_may_not_be);
}

void take(Run& run, const LeaseRecord& lease, const Gated& gated,
          const Circumstances& circumstances) {
  run.record.gate_runs += further_runs(gated);
  ++run.transient.standings[lease.worker].gates;
  if (!run.active() || lease.closing || !has_probe(lease)) return;
  const auto& probe = lease.probe;
  if (probe.length == 0) {
    if (!standings::trust_measurements(run, lease.worker, gated, circumstances)) return;
    ratchet::take_measurements(run, probe, gated);
    return;
  }
  if (!merge_queue::awaits(run, probe) ||
      !standings::trust_measurements(run, lease.worker, unvouched(run, probe, gated),
                                     circumstances)) {
    return;
  }
  if (const auto trouble = merge_queue::take_gate(run, probe, gated)) {
    standings::set_aside(run, lease.worker, *trouble, circumstances);
  }
  stop_needless_probes(run, lease.number);
}

void describe(const Run& run, RunStatus& status) {
  for (const auto& check : run.record.checks) {
    status.checks.push_back({check.command, check.state, check.flaky});
  }
  status.tests = test_ratchet::view(run);
}

}  // namespace afresh::gates
