#include "common/process/coprocess.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "common/limits.h"
#include "common/process/children.h"
#include "common/process/launch.h"

namespace afresh {
namespace {

// What is there now. Empty at the end of the stream too.
std::string read_some(int pipe) {
  std::array<char, 16384> buffer;  // NOLINT(*-member-init): read() fills what is used.
  const auto count = ::read(pipe, buffer.data(), buffer.size());
  return {buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0};
}

}  // namespace

struct Coprocess::Pipes {
  explicit Pipes(const Invocation& invocation) : launch(invocation, socket_for_child(input)) {}

  Descriptor input;  // A socket, as writing to a pipe that has closed would raise SIGPIPE.
  Launch launch;
};

Coprocess::Coprocess(const Invocation& invocation)
    : pipes_(std::make_unique<Pipes>(invocation)), errors_(limits::failure_bytes) {
  std::promise<int> start;
  auto cause = start.get_future();
  // A child gets its death signal when the thread that started it ends, so it has its own.
  exit_code_ = std::async(
      std::launch::async, [birth = pipes_->launch.birth(), start = std::move(start)]() mutable {
        const pid_t pid = birth.start(std::vector<char*>(birth.pointers_needed()).data(), SIGTERM);
        start.set_value(pid < 0 ? errno : 0);
        int status = 0;
        if (pid > 0) TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
        return exit_code_of(status);
      });
  if (const int error = cause.get(); error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot start a process");
  }
  pipes_->launch.close_child_ends();
}

Coprocess::~Coprocess() {
  // Outright, as a child that another thread is just starting has a copy of the descriptor.
  ::shutdown(pipes_->input.get(), SHUT_WR);
  pipes_.reset();
}

bool Coprocess::is_running() const {
  pollfd hang_up{pipes_->launch.output(), 0, 0};
  return ::poll(&hang_up, 1, 0) == 0;
}

void Coprocess::send(std::string_view bytes) {
  while (!bytes.empty()) exchange(bytes);
}

std::string Coprocess::read(std::size_t bytes) {
  for (std::string_view nothing; received_.size() - taken_ < bytes;) exchange(nothing);
  return take(bytes, 0);
}

std::string Coprocess::read_until(char end) {
  std::string_view nothing;
  while (received_.find(end, taken_) == std::string::npos) exchange(nothing);
  return take(received_.find(end, taken_) - taken_, 1);
}

// Reads while it sends, or each side could wait for the other to make room.
void Coprocess::exchange(std::string_view& unsent) {
  const int input = pipes_->input.get();
  std::array<pollfd, 3> events{{{pipes_->launch.output(), POLLIN, 0},
                                {pipes_->launch.errors(), POLLIN, 0},
                                {unsent.empty() ? -1 : input, POLLOUT, 0}}};
  if (::poll(events.data(), events.size(), -1) <= 0) return;
  const auto& [output, errors, room] = events;
  if (errors.revents != 0) errors_.append(read_some(errors.fd));
  if ((output.revents & POLLIN) != 0) {
    received_ += read_some(output.fd);
  } else if (output.revents != 0) {
    const int exit_code = exit_code_.get();
    for (std::string rest; !(rest = read_some(errors.fd)).empty();) errors_.append(rest);
    throw Ended({.exit_code = exit_code, .errors = std::move(errors_).text()});
  }
  if (room.revents == 0) return;
  const auto sent = ::send(input, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent > 0) unsent.remove_prefix(static_cast<std::size_t>(sent));
}

std::string Coprocess::take(std::size_t bytes, std::size_t dropped) {
  auto text = received_.substr(taken_, bytes);
  taken_ += bytes + dropped;
  if (2 * taken_ >= received_.size()) received_.erase(0, std::exchange(taken_, 0));
  return text;
}

}  // namespace afresh
