#include "common/process/keeper.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "common/process/keeper_process.h"

namespace afresh {
namespace {

using keeping::Instruction;

[[noreturn]] void fail(int cause) {
  throw std::system_error(cause, std::generic_category(), "cannot start a command");
}

// A keeper that has already gone needs no instruction.
void instruct(const Descriptor& line, Instruction instruction) {
  const keeping::Message message{instruction};
  ::send(line.get(), &message, sizeof message, MSG_NOSIGNAL);
}

// A keeper that has gone has either said why, or was killed: exit_code() tells.
void send_with(const Descriptor& line, keeping::Message message,
               const keeping::Descriptors& descriptors) {
  keeping::Attachment attachment;
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < descriptors.size(); ++i) {
    if (descriptors[i] < 0) continue;
    message.passed[i] = true;
    std::memcpy(&attachment.bytes[CMSG_LEN(bytes)], &descriptors[i], sizeof(int));
    bytes += sizeof(int);
  }
  const cmsghdr rights{CMSG_LEN(bytes), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(attachment.bytes.data(), &rights, sizeof rights);
  iovec content{&message, sizeof message};
  msghdr header{};
  header.msg_iov = &content;
  header.msg_iovlen = 1;
  header.msg_control = &attachment;
  header.msg_controllen = CMSG_SPACE(bytes);
  if (::sendmsg(line.get(), &header, MSG_NOSIGNAL) < 0 && errno != EPIPE) fail(errno);
}

}  // namespace

Keeper::Keeper(const Confinement* inside) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail(errno);
  line_ = Descriptor(ends[0]);
  const auto far_end = descriptor_for_child(ends[1]);
  const BlockedSignals blocked;
  pid_ = ::fork();
  if (pid_ < 0) fail(errno);
  if (pid_ == 0) keeping::become_keeper(far_end.get(), inside);
}

Keeper::~Keeper() {
  kill_all();
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
}

void Keeper::start(Launch& launch, Afterwards afterwards) {
  const auto birth = launch.birth();
  overwrite(text_, {birth.text.data(), birth.text.size()});
  if (std::exchange(idle_, false)) ::kill(pid_, SIGCONT);  // A command may have stopped it.
  send_with(
      line_,
      {.instruction = Instruction::start,
       .stay = afterwards == Afterwards::stay,
       .text_bytes = birth.text.size(),
       .words = birth.words},
      {text_.get(), birth.input, birth.output, birth.errors, launch.output(), launch.errors()});
  launch.close_child_ends();
}

int Keeper::exit_code() {
  keeping::Report report;
  const auto count = TEMP_FAILURE_RETRY(::recv(line_.get(), &report, sizeof report, MSG_WAITALL));
  // A keeper that is killed takes its command with it.
  if (count != sizeof report) return 128 + SIGKILL;
  if (report.exit_code < 0) fail(-report.exit_code);
  idle_ = report.idle != 0;
  return report.exit_code;
}

void Keeper::discard_output() const {
  instruct(line_, Instruction::discard_output);
}

bool Keeper::ends_by(std::chrono::steady_clock::time_point deadline) const {
  const auto left = std::chrono::ceil<Duration>(deadline - std::chrono::steady_clock::now());
  pollfd hang_up{line_.get(), POLLRDHUP, 0};
  return ::poll(&hang_up, 1, static_cast<int>(std::max(left, Duration::zero()).count())) > 0;
}

void Keeper::ask_all_to_end() const {
  instruct(line_, Instruction::ask_all_to_end);
}

void Keeper::kill_all() const {
  ::shutdown(line_.get(), SHUT_WR);
  ::kill(pid_, SIGCONT);  // A command may have stopped it.
}

}  // namespace afresh
