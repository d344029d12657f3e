#include "common/process/keeper_line.h"

#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

namespace afresh::keeping {
namespace {

// The content, which of the descriptors come with it, and room for those.
struct Envelope {
  Envelope(void* bytes, std::size_t count) : parts{{{&present, sizeof present}, {bytes, count}}} {
    header.msg_iov = parts.data();
    header.msg_iovlen = parts.size();
    header.msg_control = attachment.data();
    header.msg_controllen = attachment.size();
  }
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;

  [[nodiscard]] bool is_whole(ssize_t moved) const {
    if (std::cmp_equal(moved, parts[0].iov_len + parts[1].iov_len)) return true;
    if (moved >= 0 || errno == ECONNRESET) errno = EPIPE;
    return false;
  }

  std::array<bool, no_descriptors.size()> present{};
  std::array<iovec, 2> parts;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> attachment{};
  msghdr header{};
};

}  // namespace

bool send_bytes(int line, const void* bytes, std::size_t count,
                const Descriptors& passed) noexcept {
  Envelope envelope(const_cast<void*>(bytes), count);
  std::size_t attached = 0;
  for (std::size_t i = 0; i < passed.size(); ++i) {
    if (passed[i] < 0) continue;
    envelope.present[i] = true;
    std::memcpy(&envelope.attachment[CMSG_LEN(attached)], &passed[i], sizeof(int));
    attached += sizeof(int);
  }
  const cmsghdr rights{CMSG_LEN(attached), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(envelope.attachment.data(), &rights, sizeof rights);
  envelope.header.msg_controllen = attached == 0 ? 0 : CMSG_SPACE(attached);
  return envelope.is_whole(TEMP_FAILURE_RETRY(::sendmsg(line, &envelope.header, MSG_NOSIGNAL)));
}

bool receive_bytes(int line, void* bytes, std::size_t count, Descriptors& passed) noexcept {
  Envelope envelope(bytes, count);
  passed = no_descriptors;
  if (!envelope.is_whole(TEMP_FAILURE_RETRY(::recvmsg(line, &envelope.header, MSG_WAITALL))))
    return false;
  errno = EMFILE;
  if ((envelope.header.msg_flags & MSG_CTRUNC) != 0) return false;
  const char* next = &envelope.attachment[CMSG_LEN(0)];
  for (std::size_t i = 0; i < passed.size(); ++i) {
    if (!envelope.present[i]) continue;
    std::memcpy(&passed[i], next, sizeof(int));
    next += sizeof(int);
  }
  return true;
}

}  // namespace afresh::keeping
