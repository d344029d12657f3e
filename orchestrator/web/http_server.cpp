#include "orchestrator/web/http_server.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/errors.h"
#include "common/limits.h"
#include "common/random.h"
#include "common/sha256.h"
#include "common/text/json_value.h"
#include "orchestrator/web/http_listener.h"

namespace afresh::web {
namespace {

constexpr const char* loopback = "127.0.0.1";
// A browser opens six connections, and some of them say nothing.
constexpr std::size_t threads = 12;
constexpr int first_byte_seconds = 5;
// The longest brief, with room for its escapes.
constexpr std::size_t body_bytes = limits::mib;
// With a charset the library leaves it uncompressed, which on loopback is far quicker.
constexpr const char* json_type = "application/json; charset=utf-8";

// With any port, as a tunnel may have its own. A name that only resolves to loopback is another
// site's.
bool is_loopback(std::string_view host) {
  const auto colon = host.find_last_not_of("0123456789");
  if (colon != std::string_view::npos && host[colon] == ':') host = host.substr(0, colon);
  return host == loopback || host == "localhost" || host == "[::1]";
}

void require_own_site(const httplib::Request& request) {
  const auto host = request.get_header_value("Host");
  if (!is_loopback(host) || request.get_header_value_count("Host") != 1) {
    throw HttpError(403, "the dashboard answers only as 127.0.0.1 or localhost.");
  }
  if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host) {
    throw HttpError(403, "the dashboard answers only its own page.");
  }
}

void require_token(const httplib::Request& request, const std::string& token) {
  // Digests, so that the time of the comparison tells nothing.
  if (sha256(request.get_header_value("Authorization")) == sha256("Bearer " + token)) return;
  throw HttpError(401,
                  "the token is missing or wrong. Open the address that afresh printed, or send "
                  "its token as `Authorization: Bearer TOKEN`.");
}

// The library bounds only a body whose true size is stated.
void require_bounded_body(const httplib::Request& request) {
  if (request.method == "GET" || request.method == "HEAD") return;
  if (request.method != "POST") throw HttpError(405, "use GET or POST.");
  if (!request.has_header("Content-Length") || request.has_header("Transfer-Encoding") ||
      request.has_header("Content-Encoding")) {
    throw HttpError(411, "send a plain JSON body, such as {}, with a Content-Length.");
  }
}

void refuse(httplib::Response& response, int status, std::string_view why) {
  response.status = status;
  response.set_content(fmt::format(R"({{"error":{}}})", json_quoted(why)), json_type);
}

// For what the library refuses by itself.
std::string_view why_unread(int status) {
  if (status == 413) return "the request is too large. Send at most 1 MiB of JSON.";
  if (status == 414) return "the address is too long. Ask for fewer tasks at a time.";
  return "the request cannot be read.";
}

// False if `work` threw, and the response says so.
bool attempt(httplib::Response& response, const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const HttpError& error) {
    refuse(response, error.status, error.what());
  } catch (const std::exception& error) {
    refuse(response, 500, error.what());
  }
  return false;
}

}  // namespace

struct HttpServer::Site {
  [[nodiscard]] const Asset* asset_for(const httplib::Request& request) const {
    const auto found = std::ranges::find(assets, request.path, &Asset::path);
    return found == assets.end() || request.method == "POST" ? nullptr : &*found;
  }

  void admit(const httplib::Request& request) const {
    require_own_site(request);
    if (asset_for(request) == nullptr) require_token(request, token);
    require_bounded_body(request);
  }

  void answer(const httplib::Request& request, httplib::Response& response) const {
    if (const auto* asset = asset_for(request)) {
      response.set_content(asset->text.data(), asset->text.size(), std::string(asset->type));
      return;
    }
    const Call call{request.method == "POST",
                    request.path,
                    {request.params.begin(), request.params.end()},
                    request.body};
    response.set_content(api(call), json_type);
  }

  std::string token = fmt::format("{:016x}{:016x}", random_id(), random_id());
  int port{};
  std::span<const Asset> assets;
  Api api;
  HttpListener listener{threads};
};

HttpServer::HttpServer(std::uint16_t port) : site_(std::make_unique<Site>()) {
  using Handled = httplib::Server::HandlerResponse;
  auto& site = *site_;
  auto& server = site.listener.server();
  // Also the wait for a connection's first byte, which a busy browser is slow to send, and so the
  // longest that a silent connection can hold up stop().
  server.set_keep_alive_timeout(first_byte_seconds);
  server.set_payload_max_length(body_bytes);
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src "
        "data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"},
       {"Cache-Control", "no-store"},
       {"Cross-Origin-Resource-Policy", "same-origin"},
       {"Referrer-Policy", "same-origin"},
       {"X-Content-Type-Options", "nosniff"}});
  server.set_pre_routing_handler([&site](const auto& request, auto& response) {
    return attempt(response, [&] { site.admit(request); }) ? Handled::Unhandled : Handled::Handled;
  });
  const httplib::Server::Handler answer = [&site](const auto& request, auto& response) {
    attempt(response, [&] { site.answer(request, response); });
  };
  server.Get(".*", answer).Post(".*", answer);
  server.set_error_handler(httplib::Server::Handler([](const auto&, auto& response) {
    if (!response.body.empty()) return;
    refuse(response, response.status, why_unread(response.status));
  }));

  if (port == 0) {
    site.port = server.bind_to_any_port(loopback);
  } else if (server.bind_to_port(loopback, port)) {
    site.port = port;
  }
  if (site.port <= 0) {
    throw SettingsError(fmt::format(
        "the dashboard cannot listen on port {}. Give another --web-port, or none.", port));
  }
}

HttpServer::~HttpServer() = default;

std::string HttpServer::origin() const {
  return fmt::format("http://{}:{}", loopback, site_->port);
}

const std::string& HttpServer::token() const {
  return site_->token;
}

void HttpServer::start(std::span<const Asset> assets, Api api) {
  auto& site = *site_;
  site.assets = assets;
  site.api = std::move(api);
  site.listener.start();
}

void HttpServer::stop() {
  site_->listener.stop();
}

}  // namespace afresh::web
