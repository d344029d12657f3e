#pragma once

#include "common/wire/listener.h"
#include "common/wire/socket.h"
#include "common/wire/throttled_log.h"

namespace afresh {

// Decides on the CURVE handshakes of one ZeroMQ context (the ZAP handler of RFC 27). While there
// is none, ZeroMQ lets any key in, so it must outlive the sockets that it guards.
class Doorkeeper {
 public:
  Doorkeeper(zmq::context_t& context, decltype(ListenerOptions::identify) identify,
             ThrottledLog& log);

  zmq_pollitem_t knocked() { return requests_.readable(); }

  // Answers the next handshake that waits, if there is one.
  void answer();

  struct Verdict {
    std::optional<Peer> peer{};
    bool certain = true;  // False: a fault kept the key from being looked up. It has been logged.
  };
  Verdict look_up(const std::string& public_key);

  // The key that the connection behind a message has proved to hold.
  static std::string key_behind(zmq::message_t& message) { return message.gets("User-Id"); }

 private:
  Socket requests_;
  decltype(ListenerOptions::identify) identify_;
  ThrottledLog& log_;
};

}  // namespace afresh
