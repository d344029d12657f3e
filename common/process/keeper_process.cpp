#include "common/process/keeper_process.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <optional>

#include "common/process/children.h"
#include "common/process/confinement.h"
#include "common/process/keeper_line.h"
#include "common/process/launch.h"

namespace afresh::keeping {
namespace {

// Other threads of afresh may have held any lock at the fork, so all of this is async-signal-safe.
// Every signal stays blocked, so a command's `kill $PPID` does no harm.
class KeeperProcess {
 public:
  [[noreturn]] void run(int line, const Confinement* inside) noexcept {
    ::setsid();
    ::prctl(PR_SET_NAME, "command-keeper");  // `pkill -9 afresh` must leave us to clean up.
    ::dup2(line, line_number);
    if (inside) move_into(*inside);
    keep_only(line_number);
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    watch_children();
    do {
      start_command();
      while (reap()) serve();
    } while (stay_);
    ::_exit(0);
  }

 private:
  static void report(Report news) { send(line_number, news); }

  [[noreturn]] static void give_up() {
    report({-errno});
    ::_exit(1);
  }

  // Orphans are adopted only within their PID namespace, and only a child can be in that one. So
  // the child goes on as the keeper, and this process stands in for it outside.
  static void move_into(const Confinement& confinement) {
    if (!enter(confinement)) give_up();
    ::prctl(PR_SET_DUMPABLE, 0);  // A change of credentials may reset it.
    const pid_t keeper = ::_Fork();
    if (keeper < 0) give_up();
    if (keeper == 0) {
      ::setsid();
      return;
    }
    ::closefrom(0);
    for (int status = 0; ::waitpid(keeper, &status, WUNTRACED) > 0 && WIFSTOPPED(status);) {
      ::kill(keeper, SIGCONT);
    }
    ::_exit(0);
  }

  void watch_children() {
    sigset_t signals;
    ::sigemptyset(&signals);
    ::sigaddset(&signals, SIGCHLD);
    child_events_ = ::signalfd(-1, &signals, SFD_NONBLOCK);
    if (child_events_ < 0) give_up();
  }

  // Empty once the line has closed.
  static std::optional<Message> next_message(Descriptors& passed) {
    if (Message message; receive(line_number, message, passed)) return message;
    if (errno == EMFILE) give_up();
    return std::nullopt;
  }

  // Kept for the next command, unless that needs more.
  class Room {
   public:
    void* at_least(std::size_t bytes, int file) {
      if (bytes <= bytes_) return memory_;
      if (memory_) ::munmap(memory_, bytes_);
      bytes_ = 2 * bytes;
      // Shared, as private memory counts towards --max-memory, which a copy of afresh may be past.
      memory_ = ::mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                       MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0), file, 0);
      if (memory_ == MAP_FAILED) give_up();
      return memory_;
    }

   private:
    void* memory_ = nullptr;
    std::size_t bytes_ = 0;
  };

  // With no descendants, any other instruction is one to exit.
  void start_command() {
    for (const int reader : readers_) ::close(reader);
    Descriptors passed{};
    const auto message = next_message(passed);
    if (!message || message->instruction != Instruction::start) ::_exit(0);
    stay_ = message->stay;
    readers_ = {passed[output_reader], passed[errors_reader]};
    const auto bytes = message->text_bytes;
    const Birth birth{{static_cast<char*>(text_.at_least(bytes, passed[text])), bytes},
                      message->words,
                      passed[input],
                      passed[output],
                      passed[errors],
                      true};
    void* const pointers = pointers_.at_least(birth.pointers_needed() * sizeof(char*), -1);
    command_ = birth.start(static_cast<char**>(pointers), SIGKILL);
    if (command_ < 0) give_up();
    for (const auto each : {text, input, output, errors}) ::close(passed[each]);
  }

  // Reaps every child that has ended. False once none is left.
  [[nodiscard]] bool reap(int first_options = WNOHANG) {
    std::optional<int> exit_code;
    pid_t child = 0;
    for (int status = 0, options = first_options; (child = ::waitpid(-1, &status, options)) > 0;) {
      options = WNOHANG;
      if (child != command_) continue;
      command_ = -1;
      exit_code = exit_code_of(status);
    }
    const bool some_are_left = child == 0;
    if (exit_code) {
      stay_ = stay_ && !some_are_left;
      report({*exit_code, stay_ ? 1 : 0});
    }
    return some_are_left;
  }

  // Waits for one round of events.
  void serve() {
    std::array<pollfd, 4> events{{{line_number, POLLIN, 0},
                                  {child_events_, POLLIN, 0},
                                  {discarded_[0], POLLIN, 0},
                                  {discarded_[1], POLLIN, 0}}};
    ::poll(events.data(), events.size(), -1);
    if (events[0].revents != 0) obey();
    if (events[1].revents != 0) discard(child_events_);
    if (events[2].revents != 0) discard(discarded_[0]);
    if (events[3].revents != 0) discard(discarded_[1]);
  }

  void obey() {
    stay_ = false;
    Descriptors none{};
    const auto message = next_message(none);
    if (!message) kill_all_and_exit();
    if (message->instruction == Instruction::discard_output) {
      discarded_ = readers_;
    } else {
      signal_children(SIGTERM);
    }
  }

  // At the end of the stream, sets `number` to one that poll() passes over.
  void discard(int& number) {
    const auto count = ::read(number, waste_.data(), waste_.size());
    if (count == 0 || (count < 0 && errno != EAGAIN)) number = -1;
  }

  // Each death hands us the next generation. What we may not signal, such as sudo, is left.
  [[noreturn]] void kill_all_and_exit() {
    while (signal_children(SIGKILL) && reap(0)) {
    }
    ::_exit(0);
  }

  Room text_;
  Room pointers_;
  pid_t command_ = -1;
  bool stay_ = false;
  int child_events_ = -1;
  std::array<int, 2> readers_{-1, -1};  // Of the command's output and errors.
  std::array<int, 2> discarded_{-1, -1};
  std::array<char, 16384> waste_{};
};

}  // namespace

void keep_only(int line) noexcept {
  for (int number = 0; number < reserved_descriptors; ++number) ::dup2(line, number);
  ::closefrom(reserved_descriptors);
}

void become_keeper(int line, const Confinement* inside) noexcept {
  KeeperProcess().run(line, inside);
}

}  // namespace afresh::keeping
