#pragma once

#include <zmq.h>

#include "common/files.h"

namespace afresh {

// Lets any thread wake one that waits on sockets. It stays rung until it is cleared.
class Doorbell {
 public:
  Doorbell();

  void ring() const;
  void clear() const;

  [[nodiscard]] zmq_pollitem_t rung() const { return {nullptr, event_.get(), ZMQ_POLLIN, 0}; }

 private:
  Descriptor event_;
};

}  // namespace afresh
