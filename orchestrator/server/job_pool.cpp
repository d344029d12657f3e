#include "orchestrator/server/job_pool.h"

namespace afresh {

void JobPool::add(Job job) {
  const std::scoped_lock lock(mutex_);
  jobs_.push_back(std::move(job));
  if (jobs_.size() > idle_threads_ && threads_.size() < max_threads_) {
    ++idle_threads_;
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  added_.notify_one();
}

void JobPool::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (added_.wait(lock, stop, [this] { return !jobs_.empty(); }) && !stop.stop_requested()) {
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    --idle_threads_;
    lock.unlock();
    job(stop);
    lock.lock();
    ++idle_threads_;
  }
}

}  // namespace afresh
