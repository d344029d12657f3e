#pragma once

#include <memory>
#include <variant>

#include "common/wire/doorbell.h"
#include "common/wire/link.h"
#include "common/wire/socket.h"
#include "common/wire/tcp_address.h"

namespace afresh {

// Makes a link's connections. Each gets a socket of its own, so nothing queued for one can reach
// the next, and every way that an attempt can end has a name.
class Dialer {
 public:
  // Its next event means that the connection has ended.
  using Connected = std::unique_ptr<Socket>;
  struct Unanswered {
    std::string reason{};
  };
  using Outcome = std::variant<Unanswered, Refusal, Connected>;

  // Throws SettingsError for a bad address.
  Dialer(const LinkOptions& options, const Doorbell& closing);

  // The address or the socket's path, for messages.
  [[nodiscard]] std::string destination() const;

  // One attempt on each of the host's addresses. Gives up when `closing` rings.
  Outcome dial();

 private:
  struct HungUp {};
  using Handshake = std::variant<Outcome, HungUp>;

  Outcome dial_private_socket();
  Outcome dial(const TcpAddress& numeric);
  Handshake shake_hands(const TcpAddress& numeric);
  Handshake await_handshake(Connected socket);
  Connected new_socket();

  std::optional<TcpAddress> address_;
  KeyFile key_;
  fs::path socket_folder_;
  const Doorbell& closing_;
  zmq::context_t context_;
};

}  // namespace afresh
