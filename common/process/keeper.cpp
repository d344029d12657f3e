#include "common/process/keeper.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "common/process/keeper_line.h"
#include "common/process/keeper_process.h"
#include "common/process/nursery.h"

namespace afresh {
namespace {

using keeping::Instruction;

// A keeper that has already gone needs no instruction.
void instruct(const Descriptor& line, Instruction instruction) {
  keeping::send(line.get(), keeping::Message{instruction});
}

}  // namespace

Keeper::Keeper(const Confinement* inside) : pid_(nursery::fork_keeper(line_, inside)) {}

Keeper::~Keeper() {
  kill_all();
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
}

void Keeper::start(Launch& launch, Afterwards afterwards) {
  const auto birth = launch.birth();
  overwrite(text_, {birth.text.data(), birth.text.size()});
  if (std::exchange(idle_, false)) ::kill(pid_, SIGCONT);  // A command may have stopped it.
  const keeping::Message message{.instruction = Instruction::start,
                                 .stay = afterwards == Afterwards::stay,
                                 .text_bytes = birth.text.size(),
                                 .words = birth.words};
  const keeping::Descriptors passed{text_.get(),  birth.input,     birth.output,
                                    birth.errors, launch.output(), launch.errors()};
  // A keeper that has gone has either said why, or was killed: exit_code() tells.
  if (!keeping::send(line_.get(), message, passed) && errno != EPIPE) fail_to_start(errno);
  launch.close_child_ends();
}

int Keeper::exit_code() {
  keeping::Report report;
  // A keeper that is killed takes its command with it.
  if (!keeping::receive(line_.get(), report)) return 128 + SIGKILL;
  if (report.exit_code < 0) fail_to_start(-report.exit_code);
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
