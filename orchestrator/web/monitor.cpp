#include "orchestrator/web/monitor.h"

#include <fmt/format.h>
#include <httplib.h>

#include <charconv>

#include "common/errors.h"

namespace afresh {
namespace {

using Clock = std::chrono::steady_clock;

// The orchestrator publishes every second.
constexpr auto longest_silence = std::chrono::seconds(15);

}  // namespace

struct Monitor::Site {
  std::mutex mutex;
  std::string metrics;
  Clock::time_point published = Clock::now();
  httplib::Server server;
  std::jthread thread;
};

Monitor::Monitor(const std::string& address) : site_(std::make_unique<Site>()) {
  auto& site = *site_;
  site.server.new_task_queue = [] { return new httplib::ThreadPool(2); };
  site.server.set_keep_alive_max_count(1);
  site.server.set_payload_max_length(0);
  // The library's default, SO_REUSEPORT, would let two orchestrators share a port unnoticed.
  site.server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  site.server.Get("/healthz", [&site](const httplib::Request&, httplib::Response& response) {
    const std::scoped_lock lock(site.mutex);
    const bool healthy = Clock::now() - site.published < longest_silence;
    response.status = healthy ? 200 : 503;
    response.set_content(healthy ? "ok\n" : "stuck\n", "text/plain");
  });
  site.server.Get("/metrics", [&site](const httplib::Request&, httplib::Response& response) {
    const std::scoped_lock lock(site.mutex);
    response.set_content(site.metrics, "text/plain; version=0.0.4");
  });

  const auto colon = address.rfind(':');
  const auto* const end = address.data() + address.size();
  std::uint16_t port = 0;
  const bool parsed = colon != std::string::npos &&
                      std::from_chars(address.data() + colon + 1, end, port).ptr == end &&
                      port != 0;
  if (!parsed ||
      !site.server.bind_to_port(colon == 0 ? "127.0.0.1" : address.substr(0, colon), port)) {
    throw SettingsError(fmt::format(
        "cannot serve HTTP on '{}'. Give --http a free HOST:PORT, such as 127.0.0.1:7471.",
        address));
  }
  site.thread = std::jthread([&site] { site.server.listen_after_bind(); });
  // Until then stop() would do nothing.
  while (!site.server.is_running()) std::this_thread::yield();
}

Monitor::~Monitor() {
  site_->server.stop();
}

void Monitor::publish(std::string metrics) {
  const std::scoped_lock lock(site_->mutex);
  site_->metrics = std::move(metrics);
  site_->published = Clock::now();
}

}  // namespace afresh
