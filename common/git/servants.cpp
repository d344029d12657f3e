#include "common/git/servants.h"

#include <algorithm>
#include <thread>

#include "common/process/coprocess.h"

namespace afresh {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto longest_service = std::chrono::seconds(10);

// Of one kind. More than there are cores, as some wait for the disk.
unsigned most_at_once() {
  static const unsigned most = std::thread::hardware_concurrency() + 2;
  return most;
}

}  // namespace

struct GitServants::Servant {
  Servant(std::string of_kind, const Invocation& invocation)
      : kind(std::move(of_kind)), program(invocation) {}

  [[nodiscard]] bool is_old() const { return Clock::now() - hired > longest_service; }

  std::string kind;
  Coprocess program;
  Clock::time_point hired = Clock::now();
};

GitServants::GitServants() = default;
GitServants::~GitServants() = default;

void GitServants::consult(const std::string& kind, const std::function<Invocation()>& start,
                          const Talk& talk) {
  std::list<Servant> mine;
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return busy_[kind] < most_at_once(); });
  ++busy_[kind];
  if (const auto idle = std::ranges::find(idle_, kind, &Servant::kind); idle != idle_.end())
    mine.splice(mine.end(), idle_, idle);
  lock.unlock();
  const auto give_back = [&] {
    lock.lock();
    idle_.splice(idle_.begin(), mine);
    if (--busy_[kind] == 0) busy_.erase(kind);
    returned_.notify_all();
  };
  try {
    mine.remove_if([](const Servant& one) { return one.is_old() || !one.program.is_running(); });
    if (mine.empty()) mine.emplace_back(kind, start());
    talk(mine.front().program);
  } catch (...) {
    mine.clear();
    give_back();
    throw;
  }
  give_back();
}

void GitServants::dismiss_old() {
  std::list<Servant> old;  // They are waited for once the lock is free.
  const std::scoped_lock lock(mutex_);
  for (auto next = idle_.begin(); next != idle_.end();) {
    if (const auto each = next++; each->is_old()) old.splice(old.end(), idle_, each);
  }
}

}  // namespace afresh
