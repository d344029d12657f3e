#include "common/wire/doorkeeper.h"

#include <fmt/format.h>

#include <array>

namespace afresh {
namespace {

std::string z85_of(const zmq::message_t& raw_key) {
  std::array<char, 41> z85{};
  return zmq_z85_encode(z85.data(), raw_key.data<std::uint8_t>(), 32);
}

}  // namespace

Doorkeeper::Doorkeeper(zmq::context_t& context, decltype(ListenerOptions::identify) identify,
                       ThrottledLog& log)
    : requests_(context, zmq::socket_type::rep), identify_(std::move(identify)), log_(log) {
  requests_->bind("inproc://zeromq.zap.01");
}

void Doorkeeper::answer() {
  const auto request = requests_.receive();
  if (request.empty()) return;
  const auto sequence = request.at(1).to_string_view();
  const auto address = request.at(3).to_string_view();
  const auto key = z85_of(request.at(6));

  const auto verdict = look_up(key);
  std::string_view status = "200";
  if (!verdict.certain) {
    status = "500";
  } else if (!verdict.peer) {
    status = "400";
    log_.warn("uninvited", fmt::format("refused a connection from {}: its public key {} is unknown "
                                       "or has been revoked",
                                       address, key_as_hex(key)));
  }
  requests_.send({"1.0", sequence, status, "", key, ""});
}

Doorkeeper::Verdict Doorkeeper::look_up(const std::string& public_key) {
  try {
    return {identify_(public_key)};
  } catch (const std::exception& error) {
    log_.warn("look-up", fmt::format("cannot tell whether a peer is invited: {}", error.what()));
    return {.certain = false};
  }
}

}  // namespace afresh
