#include "orchestrator/web/monitor.h"

#include <fmt/format.h>

#include <charconv>

#include "common/errors.h"
#include "orchestrator/web/http_listener.h"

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
  HttpListener listener{2};
};

Monitor::Monitor(const std::string& address) : site_(std::make_unique<Site>()) {
  auto& site = *site_;
  auto& server = site.listener.server();
  server.set_payload_max_length(0);
  server.Get("/healthz", [&site](const httplib::Request&, httplib::Response& response) {
    const std::scoped_lock lock(site.mutex);
    const bool healthy = Clock::now() - site.published < longest_silence;
    response.status = healthy ? 200 : 503;
    response.set_content(healthy ? "ok\n" : "stuck\n", "text/plain");
  });
  server.Get("/metrics", [&site](const httplib::Request&, httplib::Response& response) {
    const std::scoped_lock lock(site.mutex);
    response.set_content(site.metrics, "text/plain; version=0.0.4");
  });

  const auto colon = address.rfind(':');
  const auto* const end = address.data() + address.size();
  std::uint16_t port = 0;
  const bool parsed = colon != std::string::npos &&
                      std::from_chars(address.data() + colon + 1, end, port).ptr == end &&
                      port != 0;
  if (!parsed || !server.bind_to_port(colon == 0 ? "127.0.0.1" : address.substr(0, colon), port)) {
    throw SettingsError(fmt::format(
        "cannot serve HTTP on '{}'. Give --http a free HOST:PORT, such as 127.0.0.1:7471.",
        address));
  }
  site.listener.start();
}

Monitor::~Monitor() = default;

void Monitor::publish(std::string metrics) {
  const std::scoped_lock lock(site_->mutex);
  site_->metrics = std::move(metrics);
  site_->published = Clock::now();
}

}  // namespace afresh
