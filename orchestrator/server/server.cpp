#include "orchestrator/server/server.h"

#include <fmt/format.h>

#include <algorithm>

#include "orchestrator/server/invitations.h"
#include "orchestrator/server/requests.h"
#include "orchestrator/server/state_folder.h"
#include "orchestrator/web/metrics.h"
#include "orchestrator/web/monitor.h"

namespace afresh {
namespace {

using Mode = ServerOptions::Mode;

constexpr Duration longest_tick = std::chrono::seconds(1);
constexpr Duration abandoned_pack_age = std::chrono::hours(1);

ListenerOptions listener_options(const ServerOptions& options) {
  ListenerOptions chosen{.socket_folder = options.socket_folder, .address = options.listen};
  if (options.listen.empty()) return chosen;
  const Invitations invitations(options.state);
  chosen.server_key = invitations.server_key();
  chosen.identify = [invitations](const std::string& key) { return invitations.identify(key); };
  return chosen;
}

}  // namespace

struct Server::Parts {
  explicit Parts(const ServerOptions& options)
      : drives_runs(options.mode == Mode::cluster || options.mode == Mode::local),
        core(options.lease_timeout),
        store(options.state / state_folder::store,
              options.mode == Mode::inspect ? Store::Access::read : Store::Access::write,
              [this](Record record) { core.restore(std::move(record)); }),
        vault(options.repositories),
        packs(options.socket_folder / state_folder::spool),
        listener(listener_options(options)),
        driver(core, store, vault, listener),
        requests(options.state, core, store, vault, packs, driver) {}

  bool drives_runs;
  Core core;
  Store store;
  Vault vault;
  PackDesk packs;
  Listener listener;
  Driver driver;
  Requests requests;
  std::optional<Monitor> monitor;
};

Server::Server(const ServerOptions& options) : parts_(std::make_unique<Parts>(options)) {
  auto& self = *parts_;
  try {
    self.core.finish_restore(Driver::now());
  } catch (const std::exception& error) {
    throw StoreError(
        fmt::format("the store in {} is damaged: {}. Restore a backup, or move it away.",
                    options.state.string(), error.what()));
  }
  if (!options.http.empty()) self.monitor.emplace(options.http);
  if (!self.drives_runs) return;
  for (const auto& [id, run] : self.core.runs()) {
    if (run->record.state == RunState::done || run->record.state == RunState::cancelled) continue;
    self.vault.refs(run->spec().repository, id).remove_stale_locks();
  }
  // Since a backup was made, its leases have moved on or ended, and no report would fit them.
  const auto backup_mark = options.state / state_folder::backup_mark;
  if (options.mode == Mode::cluster && !fs::exists(backup_mark)) return;
  self.driver.handle(WorkersGone{});
  self.driver.commit();
  fs::remove(backup_mark);
}

Server::~Server() {
  // Slow work uses the other parts, `requests` among them.
  parts_->driver.stop_slow_work();
}

std::string Server::address() const {
  return parts_->listener.address();
}

void Server::run(const std::stop_token& stop) {
  auto& self = *parts_;
  const std::stop_callback wake(stop, [&] { self.listener.wake(); });
  auto next_tick = Driver::now();
  while (!stop.stop_requested()) {
    const auto until_tick = std::max(next_tick - Driver::now(), Duration::zero());
    for (auto& incoming : self.listener.receive(until_tick))
      self.requests.serve(std::move(incoming));
    if (const auto now = Driver::now(); now >= next_tick) {
      next_tick = now + std::min(self.core.pulse(), longest_tick);
      if (self.drives_runs) self.driver.handle(Tick{});
      if (self.monitor) self.monitor->publish(metrics_of(self.core, now));
      self.packs.sweep(abandoned_pack_age);
      self.vault.tick();
    }
    self.driver.commit();
    self.requests.serve_readers(self.listener);
  }
}

}  // namespace afresh
