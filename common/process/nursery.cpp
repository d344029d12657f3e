#include "common/process/nursery.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <mutex>
#include <optional>
#include <tuple>

#include "common/process/confinement.h"
#include "common/process/keeper_line.h"
#include "common/process/keeper_process.h"
#include "common/process/launch.h"

namespace afresh::nursery {
namespace {

// A Confinement but for its holder, which is passed after the keeper's line if there is one.
struct Order {
  int namespaces{};
  bool powerless{};
  std::uint64_t data_bytes{};
  std::uint64_t processes{};
};

// Other threads of afresh may hold any lock, so the child must be async-signal-safe. Every signal
// stays blocked in it.
template <class Child>
pid_t fork_afresh(const Child& child) {
  const BlockedSignals blocked;
  const pid_t pid = ::fork();
  if (pid < 0) fail_to_start(errno);
  if (pid > 0) return pid;
  ::prctl(PR_SET_DUMPABLE, 0);  // Our memory and environment hold model keys.
  restore_default_signals();
  child();
  ::_exit(0);
}

// It answers with a process, or a negated errno.
void serve(int line) noexcept {
  ::setsid();
  ::prctl(PR_SET_NAME, "keeper-nursery");
  keeping::keep_only(line);
  Order order;
  for (keeping::Descriptors passed{}; keeping::receive(keeping::line_number, order, passed);) {
    const Descriptor keepers_line(passed[0]);
    const Confinement inside{Descriptor(passed[1]), order.namespaces, order.powerless,
                             order.data_bytes, order.processes};
    // As afresh's child, its number stays its own until afresh has waited for it.
    const auto keeper =
        static_cast<pid_t>(::syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0));
    if (keeper == 0) keeping::become_keeper(keepers_line.get(), passed[1] < 0 ? nullptr : &inside);
    keeping::send(keeping::line_number, keeper < 0 ? -errno : keeper);
  }
}

class Nursery {
 public:
  Nursery() {
    const auto far_end = socket_for_child(line_);
    pid_ = fork_afresh([&] { serve(far_end.get()); });
  }
  Nursery(const Nursery&) = delete;
  Nursery& operator=(const Nursery&) = delete;

  ~Nursery() {
    if (!is_ours()) return;
    ::kill(pid_, SIGKILL);
    TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, 0));
  }

  // It is no child of a fork of afresh.
  [[nodiscard]] bool is_ours() const { return owner_ == ::getpid(); }

  // Empty if it has been killed.
  std::optional<pid_t> fork_keeper(Descriptor& line, const Confinement* inside) const {
    const auto far_end = socket_for_child(line);
    auto passed = keeping::no_descriptors;
    passed[0] = far_end.get();
    Order order;
    if (inside) {
      passed[1] = inside->holder.get();
      order = {inside->namespaces, inside->powerless, inside->data_bytes, inside->processes};
    }
    ::kill(pid_, SIGCONT);  // A command may have stopped it.
    pid_t keeper = 0;
    if (!keeping::send(line_.get(), order, passed) || !keeping::receive(line_.get(), keeper)) {
      if (errno != EPIPE) fail_to_start(errno);
      return std::nullopt;
    }
    // QEMU, which runs containers of another architecture, has no CLONE_PARENT.
    if (keeper == -EINVAL)
      return fork_afresh([&] { keeping::become_keeper(far_end.get(), inside); });
    if (keeper < 0) fail_to_start(-keeper);
    return keeper;
  }

 private:
  Descriptor line_;
  pid_t pid_ = -1;
  pid_t owner_ = ::getpid();
};

std::mutex mutex;
std::unique_ptr<Nursery> current;

const Nursery& opened() {
  // A fork may have closed its descriptors, and given the line's number to another.
  if (current && !current->is_ours()) std::ignore = current.release();
  if (!current) current = std::make_unique<Nursery>();
  return *current;
}

}  // namespace

void open() {
  const std::scoped_lock lock(mutex);
  opened();
}

pid_t fork_keeper(Descriptor& line, const Confinement* inside) {
  const std::scoped_lock lock(mutex);
  if (const auto keeper = opened().fork_keeper(line, inside)) return *keeper;
  current.reset();
  if (const auto keeper = opened().fork_keeper(line, inside)) return *keeper;
  fail_to_start(EPIPE);
}

}  // namespace afresh::nursery
