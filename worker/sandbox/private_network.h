// A network with a loopback of its own.
#pragma once

#include <optional>
#include <set>

#include "worker/sandbox/holder.h"
#include "worker/sandbox/port_relay.h"

namespace afresh {

class PrivateNetwork {
 public:
  // A way out leads wherever the machine can reach, but not to its loopback. Throws SettingsError.
  PrivateNetwork(const Environment& machine, bool way_out);

  [[nodiscard]] const Confinement& entrance() const { return entrance_; }

  // What /etc/resolv.conf must say in it. Empty if it has no way out.
  [[nodiscard]] std::string resolver() const;

  // Makes a port of the machine's loopback reachable at the same address.
  void forward(std::uint16_t port);

 private:
  Holder holder_;
  Confinement entrance_;
  std::optional<Duplex> way_out_;
  std::optional<PortRelay> relay_;
  std::set<std::uint16_t> forwarded_;
};

// The ports of the machine's loopback that these variables name as a proxy, or as a model server.
std::set<std::uint16_t> proxy_ports(Environment variables);
std::set<std::uint16_t> model_ports(const Environment& variables);

}  // namespace afresh
