#include "common/process/launch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "common/errors.h"
#include "common/text/text.h"

namespace afresh {
namespace {

constexpr int cannot_execute = 126;  // As in a shell.

[[noreturn]] void fail() {
  throw std::system_error(errno, std::generic_category(), "cannot prepare a process");
}

bool is_program(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         ::access(path.c_str(), X_OK) == 0;
}

std::string find_program(const Invocation& invocation) {
  const auto& name = invocation.words.at(0);
  if (name.find('/') != std::string::npos) {
    if (is_program(invocation.directory / name)) return name;
    throw SettingsError(fmt::format("there is no program at {}; install it there", name));
  }
  const auto path = invocation.environment.find("PATH");
  const bool has_path = path != invocation.environment.end();
  for (const auto& folder : split(has_path ? path->second : "/usr/local/bin:/usr/bin:/bin", ':')) {
    // A relative entry would let a workspace supply its own git or bash.
    auto candidate = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && is_program(candidate)) return candidate;
  }
  throw SettingsError(fmt::format("{} is not installed; install it or add it to PATH", name));
}

std::string text_of(const Invocation& invocation) {
  std::string text;
  const auto add = [&](std::string_view piece, char end = '\0') {
    if (piece.find('\0') != std::string_view::npos) {
      throw std::invalid_argument("a program's arguments and variables cannot hold a NUL byte");
    }
    text.append(piece) += end;
  };
  add(find_program(invocation));
  add(invocation.directory.native());
  for (const auto& word : invocation.words) add(word);
  for (const auto& [name, value] : invocation.environment) {
    add(name, '=');
    add(value);
  }
  return text;
}

Descriptor clear_of_reserved(Descriptor file) {
  if (file.get() >= reserved_descriptors) return file;
  const int moved = ::fcntl(file.get(), F_DUPFD_CLOEXEC, reserved_descriptors);
  if (moved < 0) fail();
  return Descriptor(moved);
}

Descriptor open_input(const Invocation& invocation) {
  if (!invocation.input_file.empty()) return Descriptor::open(invocation.input_file, O_RDONLY);
  if (invocation.input.empty()) return Descriptor::open("/dev/null", O_RDONLY);
  return file_in_memory(invocation.input);
}

void open_pipe(Descriptor& reading, Descriptor& writing) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) fail();
  reading = Descriptor(ends[0]);
  writing = Descriptor(ends[1]);
  reading = clear_of_reserved(std::move(reading));
  writing = clear_of_reserved(std::move(writing));
  if (::fcntl(reading.get(), F_SETFL, O_NONBLOCK) != 0) fail();
}

[[noreturn]] void give_up(const char* action, const char* path) {
  for (const char* part : {action, path, ": ", ::strerrordesc_np(errno), "\n"}) {
    if (::write(STDERR_FILENO, part, std::strlen(part)) < 0) break;
  }
  ::_exit(cannot_execute);
}

// Where a Birth's pointers lie. A null one ends the words, and another the variables.
constexpr std::size_t program_at = 0;
constexpr std::size_t folder_at = 1;
constexpr std::size_t words_at = 2;

[[noreturn]] void become_program(const Birth& birth, char** pointers, pid_t parent,
                                 int death_signal) {
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, death_signal);
  if (::getppid() != parent) ::_exit(cannot_execute);
  ::dup2(birth.input, STDIN_FILENO);
  ::dup2(birth.output, STDOUT_FILENO);
  ::dup2(birth.errors < 0 ? STDOUT_FILENO : birth.errors, STDERR_FILENO);
  ::closefrom(reserved_descriptors);
  const char* folder = pointers[folder_at];
  if (*folder != '\0' && ::chdir(folder) != 0) give_up("cannot enter ", folder);
  if (!birth.signals_are_default) restore_default_signals();
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::execve(pointers[program_at], pointers + words_at, pointers + words_at + birth.words + 1);
  give_up("cannot run ", pointers[program_at]);
}

}  // namespace

Descriptor descriptor_for_child(int number) {
  if (number < 0) fail();
  return clear_of_reserved(Descriptor(number));
}

Descriptor socket_for_child(Descriptor& ours) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail();
  ours = Descriptor(ends[0]);
  return descriptor_for_child(ends[1]);
}

void fail_to_start(int cause) {
  throw std::system_error(cause, std::generic_category(), "cannot start a command");
}

BlockedSignals::BlockedSignals() {
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &previous_);
}

BlockedSignals::~BlockedSignals() {
  ::pthread_sigmask(SIG_SETMASK, &previous_, nullptr);
}

Descriptor file_in_memory(std::string_view bytes) {
  auto file = descriptor_for_child(::memfd_create("afresh", MFD_CLOEXEC));
  overwrite(file, bytes);
  return file;
}

void overwrite(const Descriptor& file, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const auto written =
        ::pwrite(file.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (written < 0) fail();
    done += static_cast<std::size_t>(written);
  }
}

void restore_default_signals() noexcept {
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  for (int number = 1; number < NSIG; ++number) ::sigaction(number, &action, nullptr);
}

std::size_t Birth::pointers_needed() const noexcept {
  return static_cast<std::size_t>(std::ranges::count(text, '\0')) + 2;
}

pid_t Birth::start(char** pointers, int death_signal) const noexcept {
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size(); at += std::strlen(&text[at]) + 1) {
    pointers[count++] = &text[at];
    if (count == words_at + words) pointers[count++] = nullptr;
  }
  pointers[count] = nullptr;

  const BlockedSignals blocked;
  const pid_t parent = ::getpid();
  // Unlike fork(), this costs the same however much memory afresh holds. posix_spawn() cannot ask
  // for a signal at the parent's death.
  const pid_t child = ::vfork();  // NOLINT(bugprone-unsafe-functions): see above.
  if (child == 0) become_program(*this, pointers, parent, death_signal);
  return child;
}

Launch::Launch(const Invocation& invocation, Descriptor input)
    : text_(text_of(invocation)),
      words_(invocation.words.size()),
      child_input_(clear_of_reserved(input.get() < 0 ? open_input(invocation) : std::move(input))) {
  if (invocation.output_file.empty()) {
    open_pipe(output_, child_output_);
  } else {
    child_output_ =
        clear_of_reserved(Descriptor::open(invocation.output_file, O_WRONLY | O_CREAT | O_TRUNC));
  }
  if (!invocation.merge_errors) open_pipe(errors_, child_errors_);
}

Birth Launch::birth() {
  return {text_, words_, child_input_.get(), child_output_.get(), child_errors_.get()};
}

void Launch::close_child_ends() {
  child_input_ = {};
  child_output_ = {};
  child_errors_ = {};
}

}  // namespace afresh
