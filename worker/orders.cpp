#include "worker/orders.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/overloaded.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "worker/agent/recorded_context.h"
#include "worker/gate.h"
#include "worker/listing.h"
#include "worker/mcp/servers.h"
#include "worker/outside/outside_scheduler.h"
#include "worker/shell_setting.h"
#include "worker/task_loop.h"
#include "worker/trouble.h"

namespace afresh {
namespace {

constexpr std::size_t least_digest_tokens = 500;

// In an empty folder, as the scheduler has no business with the repository.
Decided ask_outside(Lease& lease, const Machine& machine, Cache& cache,
                    const SchedulerOrder& order) {
  const auto& settings = lease.grant().settings;
  const TemporaryFolder folder;
  const TemporaryFolder scratch;
  // For an agent that downloads itself, as npx does.
  const auto repository = cache.open(lease.grant().repository);
  const auto caches = caches_of(repository.slots());
  Shell shell(shell_setting(settings, machine,
                            {.files = folder.path(), .scratch = scratch.path(), .caches = caches}),
              lease.stop());
  return ask_outside_scheduler(order, settings, shell, lease, *machine.models.memory);
}

void require_agent_ready(Lease& lease, const Machine& machine, Bench& bench, const CommitId& base) {
  const auto& settings = lease.grant().settings;
  if (settings.outside == OutsideAgent{}) return;
  bench.prepare(base);  // --setup may be what installs it.
  bench.lay_out(base);
  auto shell = bench.shell();
  require_files_shown(shell, settings.agent, Shell::Role::agent);
  AgentDriver(settings, shell, lease, *machine.models.memory).require_ready();
}

Decided ask_scheduler(Lease& lease, const Machine& machine, Cache& cache,
                      const SchedulerOrder& order) {
  const auto& settings = lease.grant().settings;
  if (!settings.model && !settings.scheduler_model)
    return ask_outside(lease, machine, cache, order);
  const auto model = settings.scheduler_model.value_or(settings.model.value_or(Model{}));
  RecordedContext context(model, machine.models, lease,
                          {"scheduler", 0, order.system, order.tools});
  // The digest was made for the stated window, and the server may have told of a smaller one.
  if (context.room() < least_digest_tokens) {
    throw SettingsError(fmt::format(
        "the scheduler does not fit in {} tokens, which is the ceiling that the real window of {} "
        "allows. Give --scheduler-model with a larger one.",
        format_count(context.ceiling()), model.name));
  }
  const auto digest = estimate_tokens(order.digest) <= context.room()
                          ? order.digest
                          : excerpt_tokens(order.digest, context.room() * 3 / 4);
  lease.log(LogKind::prompt, digest);
  context.add_user(ContextLayer::task, "digest", digest);
  ModelReply reply;
  try {
    reply = context.next({.last = true});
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

// After --setup, which may install them.
void try_mcp_servers(Lease& lease, Bench& bench, const CommitId& base) {
  if (lease.grant().settings.mcp.servers.empty()) return;
  bench.prepare(base);
  bench.lay_out(base);
  auto shell = bench.shell();
  require_mcp_servers(lease.grant().settings, shell, lease);
}

// Whatever the order, so that nothing is spent on a run whose commands would be refused.
void look_at_sandbox(Lease& lease, const SandboxHost& host) {
  const auto& grant = lease.grant();
  const bool sandboxed = host.rules_for(grant.settings.sandbox).mode == SandboxMode::on;
  if (sandboxed || !host.is_news(grant.run_token)) return;
  if (const auto warning = host.warning_for(grant.settings.sandbox); !warning.empty()) {
    lease.log(LogKind::warning, warning);
  }
}

void work_on(Lease& lease, const Machine& machine, Cache& cache, const TaskOrder& task) {
  const auto repository = cache.open(lease.grant().repository);
  Bench bench(lease, machine, repository, repository.slots());
  bench.prepare(task.base);
  run_task(lease, machine, bench, repository.objects(), task);
}

// These two let go of their clone before the report, so that the next order finds it free.
Gated gate(Lease& lease, const Machine& machine, Cache& cache, const GateOrder& order) {
  for (const auto& model : order.first ? models_of(lease.grant().settings) : std::vector<Model>()) {
    require_reachable(model, machine.models, lease.stop());
  }
  const auto repository = cache.open(lease.grant().repository);
  Bench bench(lease, machine, repository, repository.gates());
  if (order.first) {
    require_agent_ready(lease, machine, bench, order.commit);
    try_mcp_servers(lease, bench, order.commit);
  }
  return run_gate(lease, machine.models.secrets, bench, order);
}

Listed list(Lease& lease, const Machine& machine, Cache& cache, const ListOrder& order) {
  const auto repository = cache.open(lease.grant().repository);
  Bench bench(lease, machine, repository, repository.gates());
  return run_listing(lease, bench, repository, order);
}

void follow_order(Lease& lease, const Machine& machine, Cache& cache) {
  look_at_sandbox(lease, machine.sandbox);
  const Overloaded follow{
      [&](const TaskOrder& order) { work_on(lease, machine, cache, order); },
      [&](const GateOrder& order) { lease.report(gate(lease, machine, cache, order)); },
      [&](const ListOrder& order) { lease.report(list(lease, machine, cache, order)); },
      [&](const SchedulerOrder& order) {
        lease.report(ask_scheduler(lease, machine, cache, order));
      }};
  std::visit(follow, lease.grant().order);
}

}  // namespace

void carry_out(Lease& lease, const Machine& machine, Cache& cache) {
  Result last = Released{};
  try {
    auto for_run = machine;
    for_run.models.fallback = lease.grant().settings.fallback_model;
    follow_order(lease, for_run, cache);
  } catch (...) {
    if (auto trouble = current_trouble(machine.models.secrets)) last = std::move(*trouble);
  }
  if (lease.held()) lease.report(std::move(last));
}

}  // namespace afresh
