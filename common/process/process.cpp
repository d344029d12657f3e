#include "common/process/process.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/process/v2/process.hpp>
#include <list>
#include <mutex>
#include <system_error>
#include <utility>

#include "common/errors.h"
#include "common/process/bounded_output.h"
#include "common/process/children.h"
#include "common/process/keeper.h"
#include "common/process/launch.h"

namespace afresh {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;
using boost::system::error_code;

// From SIGTERM to SIGKILL: enough for a program to remove its locks and temporary files.
constexpr Duration grace = std::chrono::seconds(1);
// Stands for no timeout, and is far from overflowing the clock.
constexpr Duration longest_wait = std::chrono::years(100);

// Tells when a descriptor, which stays its owner's, can be read.
class Readiness {
 public:
  Readiness(asio::io_context& context, int number) : descriptor_(context) {
    if (number >= 0) descriptor_.assign(number);
  }
  Readiness(const Readiness&) = delete;
  Readiness& operator=(const Readiness&) = delete;
  ~Readiness() { descriptor_.release(); }

  void once(std::function<void()> handler) {
    descriptor_.async_wait(asio::posix::descriptor_base::wait_read,
                           [handler = std::move(handler)](const error_code& error) {
                             if (!error) handler();
                           });
  }

 private:
  asio::posix::stream_descriptor descriptor_;
};

// Collects what a child writes to one pipe, while the context runs.
class Capture {
 public:
  Capture(asio::io_context& context, int pipe, std::size_t limit)
      : pipe_(pipe), readiness_(context, pipe), output_(limit) {
    if (pipe >= 0) read_when_ready();
  }

  // Adds only what is in the pipe by now, as a background process may go on writing for ever.
  std::string finish() {
    int waiting = 0;
    if (pipe_ >= 0) ::ioctl(pipe_, FIONREAD, &waiting);
    for (ssize_t left = waiting, count = 1; left > 0 && count > 0; left -= count) count = read();
    return std::move(output_).text();
  }

 private:
  void read_when_ready() {
    readiness_.once([this] {
      if (read() != 0) read_when_ready();
    });
  }

  ssize_t read() {
    std::array<char, 32768> buffer;  // NOLINT(*-member-init): read() fills what is used.
    const auto count = ::read(pipe_, buffer.data(), buffer.size());
    if (count > 0) output_.append({buffer.data(), static_cast<std::size_t>(count)});
    return count;
  }

  int pipe_;
  Readiness readiness_;
  BoundedOutput output_;
};

// Follows one child, on the calling thread, until someone calls mark_ended().
class Watch {
 public:
  Watch(const Launch& launch, std::size_t output_limit)
      : output_(context_, launch.output(), output_limit),
        errors_(context_, launch.errors(), output_limit) {}

  asio::io_context& context() { return context_; }
  void mark_ended() { ended_ = true; }

  // False if the timeout or the stop came first.
  bool wait(std::optional<Duration> timeout, const std::stop_token& stop = {}) {
    const auto deadline = Clock::now() + std::min(timeout.value_or(longest_wait), longest_wait);
    const std::stop_callback wake(stop, [this] { asio::post(context_, [] {}); });
    while (!ended_ && !stop.stop_requested() && Clock::now() < deadline) {
      context_.run_one_until(deadline);
    }
    return ended_;
  }

  Finished finish(int exit_code, bool timed_out) {
    return {exit_code, timed_out, output_.finish(), errors_.finish()};
  }

 private:
  asio::io_context context_;
  Capture output_;
  Capture errors_;
  bool ended_ = false;
};

void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Interrupted();
}

// Reaches the program's own children too, once it has made its session.
void signal_program(pid_t program, int signal) {
  if (::kill(-program, signal) != 0) ::kill(program, signal);
}

// Keepers that wait for a command, as a fork takes about as long as a short command does. One that
// has joined a sandbox can serve no other, so it exits.
class IdleKeepers {
 public:
  static IdleKeepers& all() {
    static IdleKeepers instance;
    return instance;
  }

  // One, or none.
  std::list<Keeper> take() {
    std::list<Keeper> taken;
    const std::scoped_lock lock(mutex_);
    if (std::exchange(owner_, ::getpid()) != ::getpid()) {
      // Ending them would end the parent's commands.
      static auto& inherited = *new std::list<Keeper>;
      inherited.splice(inherited.end(), keepers_);
    }
    if (!keepers_.empty()) taken.splice(taken.end(), keepers_, keepers_.begin());
    taken.remove_if([](const Keeper& keeper) { return keeper.ends_by(Clock::now()); });
    return taken;
  }

  void offer(std::list<Keeper>& one) {
    const std::scoped_lock lock(mutex_);
    if (keepers_.size() < most) keepers_.splice(keepers_.begin(), one);
  }

 private:
  // Each is a process, and takes two of afresh's descriptors.
  static constexpr std::size_t most = 32;

  std::mutex mutex_;
  std::list<Keeper> keepers_;
  pid_t owner_ = 0;  // They are no children of a fork.
};

}  // namespace

Environment current_environment() {
  Environment environment;
  for (char* const* entry = ::environ; *entry; ++entry) {
    const std::string_view text(*entry);
    const auto equals = text.find('=');
    if (equals == std::string_view::npos) continue;
    environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

Finished run_program(const Invocation& invocation, const std::stop_token& stop) {
  throw_if_stopped(stop);
  Launch launch(invocation);
  Watch watch(launch, invocation.output_limit);
  const auto birth = launch.birth();
  const pid_t pid = birth.start(std::vector<char*>(birth.pointers_needed()).data(), SIGTERM);
  if (pid < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
  launch.close_child_ends();

  boost::process::v2::process program(watch.context().get_executor(), pid);
  program.async_wait([&](const error_code& error, int /*code*/) {
    if (error) throw std::system_error(error, "cannot wait for a process");
    watch.mark_ended();
  });
  const bool in_time = watch.wait(invocation.timeout, stop);
  if (!in_time) {
    signal_program(pid, SIGTERM);
    if (!watch.wait(grace)) signal_program(pid, SIGKILL);
    watch.wait(std::nullopt);
  }
  program.detach();  // Or its destructor would signal a number that may be another child's by now.
  if (!in_time) throw_if_stopped(stop);
  return watch.finish(exit_code_of(program.native_exit_code()), !in_time);
}

struct ProcessScope::Children {
  std::list<Keeper> keepers;
};

ProcessScope::ProcessScope() : children_(std::make_unique<Children>()) {}

ProcessScope::~ProcessScope() {
  const auto deadline = Clock::now() + grace;
  for (const auto& keeper : children_->keepers) keeper.ask_all_to_end();
  children_->keepers.remove_if([&](const Keeper& keeper) { return keeper.ends_by(deadline); });
}

Finished ProcessScope::run(const Invocation& invocation, const std::stop_token& stop) {
  throw_if_stopped(stop);
  children_->keepers.remove_if([](const Keeper& keeper) { return keeper.ends_by(Clock::now()); });

  Launch launch(invocation);
  Watch watch(launch, invocation.output_limit);
  // It joins the scope only if the command ends by itself, and leaves something running.
  auto started = invocation.inside ? std::list<Keeper>() : IdleKeepers::all().take();
  auto& keeper = started.empty() ? started.emplace_back(invocation.inside) : started.front();
  keeper.start(launch, invocation.inside ? Keeper::Afterwards::exit : Keeper::Afterwards::stay);
  std::optional<Readiness> report(std::in_place, watch.context(), keeper.line());
  report->once([&] { watch.mark_ended(); });

  if (watch.wait(invocation.timeout, stop)) {
    auto finished = watch.finish(keeper.exit_code(), false);
    report.reset();
    if (keeper.is_idle()) {
      IdleKeepers::all().offer(started);
    } else {
      keeper.discard_output();
      children_->keepers.splice(children_->keepers.end(), started);
    }
    return finished;
  }

  const auto deadline = Clock::now() + grace;
  keeper.ask_all_to_end();
  if (!watch.wait(grace) || !keeper.ends_by(deadline)) keeper.kill_all();
  watch.wait(std::nullopt);
  throw_if_stopped(stop);
  return watch.finish(keeper.exit_code(), true);
}

}  // namespace afresh
