#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace afresh {

// Runs jobs in the order given, on threads that it starts as they are needed.
class JobPool {
 public:
  using Job = std::function<void(const std::stop_token&)>;

  explicit JobPool(std::size_t max_threads) : max_threads_(max_threads) {}

  void add(Job job);  // From one thread. The job must not throw.

  // Asks running jobs to stop and waits for them. The rest never run.
  void stop() { threads_.clear(); }

 private:
  void work(const std::stop_token& stop);

  std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable_any added_;
  std::deque<Job> jobs_;
  std::size_t idle_threads_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace afresh
