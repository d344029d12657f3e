#include "common/wire/doorbell.h"

#include <sys/eventfd.h>

#include <cerrno>
#include <system_error>

namespace afresh {

Doorbell::Doorbell() : event_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (event_.get() < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
}

void Doorbell::ring() const {
  ::eventfd_write(event_.get(), 1);
}

void Doorbell::clear() const {
  eventfd_t rings = 0;
  ::eventfd_read(event_.get(), &rings);
}

}  // namespace afresh
