#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <thread>

#include "common/wire/keys.h"
#include "schemas/wire.h"

namespace afresh {

// The orchestrator said no, or would not let this peer in. The text names the cause.
struct Refused : std::runtime_error {
  explicit Refused(const Refusal& refusal)
      : std::runtime_error(refusal.message), cause(refusal.cause) {}
  RefusalCause cause;
};

// There has been no connection for longer than the link's patience.
struct Unreachable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct LinkOptions {
  // Either tcp://HOST:PORT with a key, or the folder that holds a private socket.
  std::string address{};
  std::optional<KeyFile> key{};
  fs::path socket_folder{};

  std::optional<Duration> patience{};  // Empty: wait for the orchestrator for ever.

  // These two run on the link's thread, and must not wait or call call().
  std::function<void(Reply)> on_unasked{};
  std::function<void(bool connected)> on_connection{};
};

// A peer's connection to an orchestrator. It reconnects by itself. Any thread may call.
class Link {
 public:
  explicit Link(LinkOptions options);  // Throws SettingsError for a bad address.
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // Sends the request, again if need be, until it is answered. Throws Refused, Unreachable, or
  // Interrupted when `stop` fires.
  template <class Expected>
  Expected call(Request request, const std::stop_token& stop = {}) {
    auto reply = exchange(std::move(request), stop);
    if (auto* expected = std::get_if<Expected>(&reply)) return std::move(*expected);
    throw Refused({RefusalCause::malformed, "the orchestrator sent the wrong kind of reply"});
  }

  // Sends once, without waiting, and in order with this thread's calls. Dropped while there is no
  // connection, if it is oversized, or if the orchestrator is far behind with reading.
  void tell(Request request);

 private:
  Reply exchange(Request request, const std::stop_token& stop);

  class Connection;
  std::unique_ptr<Connection> connection_;
  std::jthread thread_;  // Last, so that a callback finds the link whole from first to last.
};

}  // namespace afresh
