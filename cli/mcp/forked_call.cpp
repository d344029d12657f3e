#include "cli/mcp/forked_call.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <system_error>

namespace afresh {
namespace {

int checked(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  return result;
}

void to_nowhere(int stream) {
  ::dup2(Descriptor::open("/dev/null", O_RDWR).get(), stream);
}

std::string contents_of(int file) {
  std::string text(static_cast<std::size_t>(checked(static_cast<int>(::lseek(file, 0, SEEK_END)))),
                   '\0');
  checked(static_cast<int>(::pread(file, text.data(), text.size(), 0)));
  return text;
}

// Nothing may unwind into the parent's frames, whose objects are still the parent's.
[[noreturn]] void run_and_exit(const std::function<void()>& work) noexcept {
  try {
    to_nowhere(STDIN_FILENO);
    to_nowhere(STDOUT_FILENO);
    work();
  } catch (const std::exception&) {
    std::_Exit(EXIT_FAILURE);
  }
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace

ForkedCall::ForkedCall(const std::function<std::string()>& work)
    : result_(checked(::memfd_create("result", MFD_CLOEXEC))), child_(checked(::fork())) {
  if (child_ != 0) return;
  run_and_exit([&] {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    const auto text = work();
    checked(static_cast<int>(::write(result_.get(), text.data(), text.size())));
  });
}

ForkedCall::~ForkedCall() {
  if (child_ == 0) return;
  ::kill(child_, SIGKILL);
  ::waitpid(child_, nullptr, 0);
}

std::optional<std::string> ForkedCall::result() {
  if (child_ != 0 && ::waitpid(child_, nullptr, WNOHANG) == 0) return std::nullopt;
  child_ = 0;
  return contents_of(result_.get());
}

void start_detached(const std::function<void()>& work) {
  if (const pid_t child = checked(::fork()); child != 0) {
    int status = 0;
    ::waitpid(child, &status, 0);
    if (status != 0) throw std::runtime_error("cannot start a process for the run");
    return;
  }
  run_and_exit([&] {
    ::setsid();
    // A client may kill its server's whole tree, so the work is orphaned at once.
    if (checked(::fork()) != 0) return;
    ::dup2(checked(::memfd_create("stderr", 0)), STDERR_FILENO);
    ::closefrom(STDERR_FILENO + 1);
    work();
  });
}

std::string take_stderr() {
  auto text = contents_of(STDERR_FILENO);
  to_nowhere(STDERR_FILENO);
  return text;
}

}  // namespace afresh
