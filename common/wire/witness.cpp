#include "common/wire/witness.h"

#include <array>

namespace afresh {
namespace {

using namespace std::string_view_literals;

// The greeting of ZMTP 3 (RFC 37). Each side sends a signature at once, and the rest only when it
// has read the other's signature and version.
constexpr std::size_t signature_bytes = 10;
constexpr std::size_t mechanism_offset = 12;
constexpr std::size_t greeting_bytes = 64;
constexpr auto signature_and_version = "\xff\0\0\0\0\0\0\0\x01\x7f\x03"sv;

}  // namespace

Witness::Witness(zmq::context_t& context, const TcpAddress& address, const Doorbell& closing)
    : stream_(context, zmq::socket_type::stream,
              ZMQ_EVENT_CONNECT_RETRIED | ZMQ_EVENT_DISCONNECTED),
      closing_(closing) {
  // A second connection would prove nothing, so none is made while the witness lives.
  stream_->set(zmq::sockopt::reconnect_ivl, 60'000);
  stream_->set(zmq::sockopt::ipv6, address.is_ipv6());
  stream_->connect(address.text());
}

bool Witness::is_greeted(Deadline deadline) {
  return hear(signature_bytes, deadline) && heard_.size() == signature_bytes &&
         heard_.front() == signature_and_version.front();
}

bool Witness::is_still_answered(Deadline deadline) {
  return stream_.send({connection_, signature_and_version}) && hear(greeting_bytes, deadline) &&
         heard_.substr(mechanism_offset).starts_with("CURVE");
}

bool Witness::hear(std::size_t total_bytes, Deadline deadline) {
  while (heard_.size() < total_bytes) {
    std::array items{closing_.rung(), stream_.eventful(), stream_.readable()};
    if (!wait_for_any(items, deadline)) return false;
    const auto& [closing, ended, readable] = items;
    if (closing.revents != 0 || ended.revents != 0) return false;
    const auto parts = stream_.receive();
    connection_ = parts.at(0).to_string();
    heard_ += parts.at(1).to_string_view();
  }
  return true;
}

}  // namespace afresh
