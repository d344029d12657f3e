#include "worker/sandbox/private_network.h"

#include <sched.h>

#include <algorithm>
#include <charconv>

#include "common/errors.h"
#include "common/text/lines.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// It writes one byte to descriptor 3 when it is ready, and ends when 4 is closed.
constexpr const char* slirp_script = R"sh(command -v "$1" >/dev/null || exit 127
"$@" 3>&1 4<&0 >/dev/null | { [ "$(head -c 1)" = 1 ] && echo ready; })sh";

std::set<std::uint16_t> loopback_ports(const Environment& variables,
                                       std::initializer_list<std::string_view> name_endings) {
  std::set<std::uint16_t> ports;
  for (const auto& variable : variables) {
    const auto ends_so = [&](std::string_view ending) { return variable.first.ends_with(ending); };
    if (std::ranges::none_of(name_endings, ends_so)) continue;
    std::string_view address = variable.second;
    if (const auto scheme = address.find("://"); scheme != std::string_view::npos) {
      address.remove_prefix(scheme + 3);
    }
    address = address.substr(0, address.find('/'));
    address.remove_prefix(address.rfind('@') + 1);
    if (!address.starts_with("127.0.0.1:") && !address.starts_with("localhost:")) continue;
    address.remove_prefix(address.find(':') + 1);
    std::uint16_t port = 0;
    std::from_chars(address.data(), address.data() + address.size(), port);
    if (port != 0) ports.insert(port);
  }
  return ports;
}

}  // namespace

PrivateNetwork::PrivateNetwork(const Environment& machine, bool way_out)
    : holder_({"--unshare-net", "--dev-bind", "/", "/"}, machine),
      entrance_{.holder = open_process(holder_.pid()), .namespaces = CLONE_NEWUSER | CLONE_NEWNET} {
  if (!way_out) return;
  const std::vector<std::string> words{"slirp4netns",
                                       "--configure",
                                       "--mtu=65520",
                                       "--disable-host-loopback",
                                       "--ready-fd=3",
                                       "--exit-fd=4",
                                       std::to_string(holder_.pid()),
                                       "tap0"};
  try {
    await_ready(way_out_.emplace(helper_invocation(slirp_script, words, machine), DuplexLimits{}),
                "slirp4netns", "slirp4netns");
  } catch (const SettingsError& error) {
    throw SettingsError(std::string(error.what()) +
                        ". It is the way out of --network private, and under --network off an "
                        "outside agent's way to a model that is not on this machine");
  }
}

std::string PrivateNetwork::resolver() const {
  if (!way_out_) return {};
  std::string text = "nameserver 10.0.2.3\n";
  const fs::path machines = "/etc/resolv.conf";
  for (const auto& line : split(fs::exists(machines) ? read_file(machines) : "", '\n')) {
    if (!line.starts_with("nameserver")) text += line + '\n';
  }
  return text;
}

void PrivateNetwork::forward(std::uint16_t port) {
  if (!forwarded_.insert(port).second) return;
  if (!relay_) relay_.emplace();
  relay_->add(entrance_, port);
}

std::set<std::uint16_t> proxy_ports(Environment variables) {
  // These list the addresses that are not to go through a proxy.
  std::erase_if(variables, [](const auto& variable) {
    const auto name = lower_case(variable.first);
    return name == "no_proxy" || name.ends_with("_no_proxy");
  });
  return loopback_ports(variables, {"_PROXY", "_proxy"});
}

std::set<std::uint16_t> model_ports(const Environment& variables) {
  return loopback_ports(variables, {"_BASE_URL", "_API_BASE", "_ENDPOINT", "OLLAMA_HOST"});
}

}  // namespace afresh
