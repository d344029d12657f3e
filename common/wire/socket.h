#pragma once
// A ZeroMQ socket as both ends use it: only wait_for_any() blocks, and no signal fails a call.

#include <chrono>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <vector>
#include <zmq.hpp>

#include "common/files.h"
#include "schemas/ids.h"

namespace afresh {

using Deadline = std::chrono::steady_clock::time_point;
constexpr Deadline no_deadline = Deadline::max();

Deadline deadline_in(Duration duration);

// Waits until one of the items is ready, and sets their `revents`. False at the deadline.
bool wait_for_any(std::span<zmq_pollitem_t> items, Deadline deadline);

// The private socket in an open folder. This name fits a socket address, which a path may not.
constexpr std::string_view private_socket_name = "socket";
std::string private_endpoint(const Descriptor& folder);

struct SocketEvent {
  std::uint16_t kind{};  // ZMQ_EVENT_*
  std::uint32_t detail{};
};

// One thread at a time.
class Socket {
 public:
  // `events` is a mask of those that next_event() is to report.
  Socket(zmq::context_t& context, zmq::socket_type type, int events = 0);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // For options, bind and connect.
  zmq::socket_t* operator->() { return &socket_; }

  // What is still queued when the socket closes gets this long to leave. By default, no time.
  void linger(Duration duration);

  // False if there is no room.
  bool send(std::initializer_list<std::string_view> parts);

  // The parts of the next message; none if there is no message.
  std::vector<zmq::message_t> receive();

  std::optional<SocketEvent> next_event();

  zmq_pollitem_t readable() { return {socket_.handle(), 0, ZMQ_POLLIN, 0}; }
  zmq_pollitem_t writable() { return {socket_.handle(), 0, ZMQ_POLLOUT, 0}; }
  zmq_pollitem_t eventful() { return {monitor_.handle(), 0, ZMQ_POLLIN, 0}; }

 private:
  zmq::socket_t socket_;
  zmq::socket_t monitor_;
};

}  // namespace afresh
