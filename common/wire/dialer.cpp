#include "common/wire/dialer.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>

#include "common/errors.h"
#include "common/limits.h"
#include "common/random.h"
#include "common/wire/frames.h"
#include "common/wire/witness.h"

namespace afresh {
namespace {

// For connecting and the handshake together: a few round trips and a lost packet or two.
constexpr Duration handshake_time = std::chrono::seconds(5);

// A silent connection is given up within the sum of these. The second is also the time that a
// chunk has to cross, since a ping's answer waits behind it.
constexpr int ping_interval_ms = 3'000;
constexpr int silence_ms = 10'000;

// Requests beyond these wait in the link's outbox, which is bounded in bytes.
constexpr int queued_requests = 32;
constexpr int queued_replies = 4 * limits::slots_per_worker;

// One hang-up with a witness could still be a connection lost by chance.
constexpr int witnessed_hang_ups = 2;

constexpr std::uint32_t zap_denied = 400;

Dialer::Unanswered hung_up() {
  return {"the connection is accepted and then closed"};
}

}  // namespace

Dialer::Dialer(const LinkOptions& options, const Doorbell& closing)
    : socket_folder_(options.socket_folder), closing_(closing) {
  if (options.address.empty() && !socket_folder_.empty()) return;
  address_ = TcpAddress::parse(options.address);
  if (address_->port == 0) {
    throw SettingsError(
        fmt::format("cannot join {}. Give the port that `afresh serve` printed", options.address));
  }
  if (!options.key) {
    throw SettingsError(fmt::format(
        "joining {} needs a key. Make one with `afresh invite` and give it as --key FILE",
        options.address));
  }
  key_ = *options.key;
}

std::string Dialer::destination() const {
  return address_ ? address_->text() : (socket_folder_ / private_socket_name).string();
}

Dialer::Outcome Dialer::dial() {
  try {
    if (!address_) return dial_private_socket();
    Outcome best;
    for (const auto& numeric : address_->resolve()) {
      auto outcome = dial(numeric);
      if (std::holds_alternative<Connected>(outcome)) return outcome;
      if (!std::holds_alternative<Refusal>(best)) best = std::move(outcome);
    }
    return best;
  } catch (const std::exception& error) {
    // A name may resolve, a folder appear or a descriptor come free by the next attempt.
    return Unanswered{error.what()};
  }
}

Dialer::Outcome Dialer::dial_private_socket() {
  const auto folder = Descriptor::open(socket_folder_, O_PATH);
  auto socket = new_socket();
  (*socket)->connect(private_endpoint(folder));
  auto handshake = await_handshake(std::move(socket));
  if (auto* outcome = std::get_if<Outcome>(&handshake)) return std::move(*outcome);
  return hung_up();
}

Dialer::Outcome Dialer::dial(const TcpAddress& numeric) {
  auto handshake = shake_hands(numeric);
  for (int seen = 0; std::holds_alternative<HungUp>(handshake); ++seen) {
    if (seen == witnessed_hang_ups) {
      return Refusal{RefusalCause::unauthorized,
                     fmt::format("the key {} was made for another orchestrator than the one at {}. "
                                 "Check the address, or make a new key there with `afresh invite`",
                                 key_.name, destination())};
    }
    Witness witness(context_, numeric, closing_);
    if (!witness.is_greeted(deadline_in(handshake_time))) return hung_up();
    handshake = shake_hands(numeric);
    if (std::holds_alternative<HungUp>(handshake) &&
        !witness.is_still_answered(deadline_in(handshake_time))) {
      return hung_up();
    }
  }
  return std::get<Outcome>(std::move(handshake));
}

Dialer::Handshake Dialer::shake_hands(const TcpAddress& numeric) {
  auto socket = new_socket();
  auto& options = *socket;
  options->set(zmq::sockopt::ipv6, numeric.is_ipv6());
  options->set(zmq::sockopt::curve_serverkey, key_.server_key);
  options->set(zmq::sockopt::curve_publickey, key_.pair.public_key);
  options->set(zmq::sockopt::curve_secretkey, key_.pair.secret_key);
  options->set(zmq::sockopt::heartbeat_ivl, ping_interval_ms);
  options->set(zmq::sockopt::heartbeat_timeout, silence_ms);
  // No ping goes out behind a write that is stuck, so the kernel watches those.
  options->set(zmq::sockopt::tcp_maxrt, ping_interval_ms + silence_ms);
  options->connect(numeric.text());
  return await_handshake(std::move(socket));
}

Dialer::Handshake Dialer::await_handshake(Connected socket) {
  std::array items{closing_.rung(), socket->eventful()};
  wait_for_any(items, deadline_in(handshake_time));
  const auto event = socket->next_event();
  if (!event) return Unanswered{"the connection timed out"};
  switch (event->kind) {
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
      return Outcome(std::move(socket));
    case ZMQ_EVENT_CONNECT_RETRIED:
      return Unanswered{"nothing accepts the connection"};
    case ZMQ_EVENT_HANDSHAKE_FAILED_AUTH:
      if (event->detail == zap_denied) return uninvited();
      return Unanswered{"the orchestrator cannot read its invitations"};
    default:
      return HungUp{};
  }
}

Dialer::Connected Dialer::new_socket() {
  auto socket =
      std::make_unique<Socket>(context_, zmq::socket_type::dealer,
                               ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_CONNECT_RETRIED |
                                   ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_DISCONNECTED);
  auto& options = *socket;
  // The names that ZeroMQ gives count upwards, so another peer could claim one and its replies.
  options->set(zmq::sockopt::routing_id, fmt::format("{:016x}", random_id()));
  options->set(zmq::sockopt::sndhwm, queued_requests);
  options->set(zmq::sockopt::rcvhwm, queued_replies);
  // The socket is closed long before ZeroMQ would try again.
  options->set(zmq::sockopt::reconnect_ivl, 60'000);
  return socket;
}

}  // namespace afresh
