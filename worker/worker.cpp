#include "worker/worker.h"

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "common/errors.h"
#include "common/process/nursery.h"
#include "common/random.h"
#include "worker/orders.h"

namespace afresh {
namespace {

// For stopped leases to ship their work, and then for the last heartbeat.
constexpr Duration shipping_time = std::chrono::seconds(30);
constexpr Duration farewell_time = std::chrono::seconds(2);
// A repeated Grant can arrive just after its lease has ended.
constexpr std::size_t ended_leases_remembered = 4096;

class Worker {
 public:
  explicit Worker(const WorkerOptions& options)
      : options_(options), cache_(options.cache), link_(link_options()) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;

  ~Worker() {
    abandon_.request_stop();
    std::unique_lock lock(mutex_);
    stop_leases();
    changed_.wait(lock, [&] { return running_.empty(); });
    finished_.clear();
  }

  void run(const std::stop_token& drain, const std::stop_token& quit) {
    const std::stop_callback on_quit(quit, [&] { abandon_.request_stop(); });
    const std::stop_callback on_drain(drain, [&] { change([&] { draining_ = true; }); });
    const std::jthread drainer([&](const std::stop_token& over) { time_the_drain(over); });
    try {
      while (beat()) {
      }
    } catch (const Interrupted&) {
      spdlog::debug("the worker left without telling the orchestrator");
    }
  }

 private:
  struct Running {
    std::unique_ptr<Lease> lease;
    std::jthread thread;
  };

  LinkOptions link_options() {
    auto chosen = options_.link;
    chosen.on_unasked = [this](Reply message) { receive(std::move(message)); };
    chosen.on_connection = [this](bool connected) {
      spdlog::info(connected ? "connected to the orchestrator"
                             : "lost the orchestrator; waiting for it");
      if (connected) change([] {});
    };
    return chosen;
  }

  // Makes a change that the orchestrator should hear of at once.
  template <class Change>
  void change(Change how) {
    const std::scoped_lock lock(mutex_);
    how();
    has_news_ = true;
    changed_.notify_all();
  }

  // Sends one heartbeat and waits until the next is due. False once there are to be no more.
  bool beat() {
    std::unique_lock lock(mutex_);
    has_news_ = false;
    finished_.clear();
    Heartbeat heartbeat{options_.name, incarnation_, options_.slots, options_.labels, {},
                        draining_,     wire_edition};
    for (const auto& [number, running] : running_) heartbeat.leases.push_back(number);
    lock.unlock();
    const auto welcome = link_.call<Welcome>(heartbeat, abandon_.get_token());
    if (heartbeat.draining && heartbeat.leases.empty()) return false;
    if (options_.on_welcome) options_.on_welcome();
    cache_.tick();
    lock.lock();
    changed_.wait_for(lock, abandon_.get_token(), welcome.interval, [&] { return has_news_; });
    return !abandon_.stop_requested();
  }

  void time_the_drain(const std::stop_token& over) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, over, [&] { return draining_; })) return;
    spdlog::info("draining {} leases", running_.size());
    const auto idle = [&] { return running_.empty(); };
    changed_.wait_for(lock, over, options_.drain_timeout, idle);
    stop_leases();
    changed_.wait_for(lock, over, shipping_time, idle);
    changed_.wait_for(lock, over, farewell_time, [] { return false; });
    lock.unlock();
    abandon_.request_stop();
  }

  void receive(Reply message) {
    const std::scoped_lock lock(mutex_);
    if (const auto* stop = std::get_if<StopLease>(&message)) {
      if (running_.contains(stop->lease)) running_[stop->lease].lease->ask_to_stop();
    }
    if (const auto* sent = std::get_if<NudgeLease>(&message)) {
      if (running_.contains(sent->lease))
        running_[sent->lease].lease->nudges().deliver(sent->nudges);
    }
    auto* grant = std::get_if<Grant>(&message);
    if (!grant || abandon_.stop_requested()) return;
    const auto number = grant->lease;
    if (running_.contains(number) || ended_.contains(number)) return;
    finished_.clear();
    auto& running = running_[number];
    running.lease = std::make_unique<Lease>(std::move(*grant), options_.name, link_,
                                            options_.machine.models, abandon_.get_token());
    if (draining_) running.lease->ask_to_stop();
    running.thread = std::jthread([this, &lease = *running.lease] { serve(lease); });
  }

  void serve(Lease& lease) {
    const auto number = lease.grant().lease;
    // The next task is granted as the last one is acknowledged. Waiting for that one's thread to
    // let go of its clone keeps the clones few and warm.
    const bool takes_slot = std::holds_alternative<TaskOrder>(lease.grant().order);
    if (takes_slot) take_slot();
    try {
      carry_out(lease, options_.machine, cache_);
    } catch (const std::exception& error) {
      spdlog::warn("gave up a lease of run {}: {}", lease.grant().run.text, error.what());
    }
    const std::scoped_lock lock(mutex_);
    if (takes_slot) --busy_slots_;
    // One that the orchestrator still counts as held is granted again, and must then be taken.
    if (!lease.held()) ended_.insert(number);
    if (ended_.size() > ended_leases_remembered) ended_.erase(ended_.begin());
    finished_.push_back(std::move(running_.extract(number).mapped()));
    has_news_ = has_news_ || draining_;
    changed_.notify_all();
  }

  void take_slot() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return busy_slots_ < options_.slots; });
    ++busy_slots_;
  }

  void stop_leases() {
    for (auto& [number, running] : running_) running.lease->ask_to_stop();
  }

  const WorkerOptions& options_;
  const std::uint64_t incarnation_ = random_id();
  Cache cache_;
  std::stop_source abandon_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool has_news_ = false;
  bool draining_ = false;
  std::uint32_t busy_slots_ = 0;
  std::map<LeaseNumber, Running> running_;
  std::vector<Running> finished_;  // Their threads have yet to be joined.
  std::set<LeaseNumber> ended_;
  Link link_;  // Last: its thread calls receive() until it is destroyed.
};

}  // namespace

void run_worker(const WorkerOptions& options, const std::stop_token& drain,
                const std::stop_token& quit) {
  nursery::open();
  Worker(options).run(drain, quit);
}

}  // namespace afresh
