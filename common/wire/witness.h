#pragma once

#include <string>

#include "common/wire/doorbell.h"
#include "common/wire/socket.h"
#include "common/wire/tcp_address.h"

namespace afresh {

// An orchestrator hangs up without a word on a key file that was made for another one, and so does
// one that dies, or a proxy with nothing behind it. A witness tells them apart. It is a second,
// plain connection that hears the first half of ZeroMQ's greeting before a handshake is tried and
// asks for the second half afterwards: if that comes, the other side was alive throughout.
class Witness {
 public:
  // Its waits give up when `closing` rings.
  Witness(zmq::context_t& context, const TcpAddress& address, const Doorbell& closing);

  bool is_greeted(Deadline deadline);
  bool is_still_answered(Deadline deadline);

 private:
  bool hear(std::size_t total_bytes, Deadline deadline);

  Socket stream_;
  const Doorbell& closing_;
  std::string connection_;
  std::string heard_;
};

}  // namespace afresh
