#include "worker/orders.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/limits.h"
#include "common/overloaded.h"
#include "common/text/text.h"
#include "worker/task_loop.h"

namespace afresh {
namespace {

Gated run_gate(Bench& bench, const GateOrder& order) {
  Gated gated;
  bench.prepare(order.parent.empty() ? order.commit : order.parent);
  bench.lay_out(order.commit);
  for (const auto& each : order.commands) {
    // Each check sees the commit, whatever the one before it rewrote.
    if (!gated.results.empty()) bench.tidy();
    auto& result = gated.results.emplace_back(bench.check(each.command, each.attempts));
    result.output = result.passed ? "" : excerpt(result.output, limits::failure_bytes);
  }
  for (std::size_t i = 0; i < order.commands.size(); ++i) {
    const auto& each = order.commands[i];
    if (gated.results[i].passed || !each.control) continue;
    bench.lay_out(order.parent);
    gated.results[i].failed_on_parent = !bench.check(each.command, each.attempts).passed;
  }
  return gated;
}

Decided ask_scheduler(Lease& lease, const Machine& machine, const SchedulerOrder& order) {
  const auto conversation = start_conversation(lease.grant().settings.model.value_or(Model{}),
                                               machine.models, lease, order.system, order.tools);
  lease.log(LogKind::prompt, order.digest);
  conversation->add_user(order.digest);
  ModelReply reply;
  try {
    reply = conversation->next();
  } catch (const ContextFull& full) {
    // It counts as a turn with no call, so the scheduler's limit on those ends the matter.
    lease.log(LogKind::warning, fmt::format("scheduler: {}", full.what()));
  }
  if (!reply.text.empty()) lease.log(LogKind::thought, reply.text);
  for (auto& call : reply.calls) {
    call.arguments = machine.models.secrets.masked(call.arguments);
    lease.log(LogKind::action, fmt::format("{}({})", call.name, call.arguments));
  }
  return {.calls = std::move(reply.calls)};
}

void follow_order(Lease& lease, const Machine& machine, Cache& cache) {
  const auto& grant = lease.grant();
  std::visit(
      Overloaded{
          [&](const TaskOrder& task) {
            const auto repository = cache.open(grant.repository);
            Bench bench(lease, machine, repository, repository.slots());
            bench.prepare(task.base);
            run_task(lease, machine, bench, task);
          },
          [&](const GateOrder& gate) {
            if (gate.first && grant.settings.model) {
              require_reachable(*grant.settings.model, machine.models, lease.stop());
            }
            const auto repository = cache.open(grant.repository);
            // The clone is let go before the report, so that the next gate run finds it free.
            auto gated = [&] {
              Bench bench(lease, machine, repository, repository.gates());
              return run_gate(bench, gate);
            }();
            lease.report(std::move(gated));
          },
          [&](const SchedulerOrder& order) { lease.report(ask_scheduler(lease, machine, order)); },
      },
      grant.order);
}

}  // namespace

void carry_out(Lease& lease, const Machine& machine, Cache& cache) {
  Result last = Released{};
  const auto trouble = [&](TroubleCause cause, const std::exception& error) {
    last =
        Trouble{cause, excerpt(machine.models.secrets.masked(error.what()), limits::failure_bytes)};
  };
  try {
    follow_order(lease, machine, cache);
  } catch (const Interrupted&) {
    last = Released{};
  } catch (const SettingsError& error) {
    trouble(TroubleCause::settings, error);
  } catch (const std::exception& error) {
    trouble(TroubleCause::machine, error);
  }
  if (lease.held()) lease.report(std::move(last));
}

}  // namespace afresh
