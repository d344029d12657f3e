#pragma once

#include <exception>
#include <functional>
#include <future>
#include <thread>

namespace afresh {

// A part of this process that runs on a thread of its own until it is destroyed.
class Background {
 public:
  // If `work` throws, `on_failure` is asked to stop.
  Background(std::function<void(const std::stop_token&)> work, const std::stop_source& on_failure)
      : thread_([this, work = std::move(work),
                 failed = on_failure](const std::stop_token& stop) mutable {
          try {
            work(stop);
          } catch (...) {
            failure_.set_value(std::current_exception());
            failed.request_stop();
          }
        }) {}

  void rethrow_failure() const {
    if (failed_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      std::rethrow_exception(failed_.get());
    }
  }

 private:
  std::promise<std::exception_ptr> failure_;
  std::shared_future<std::exception_ptr> failed_ = failure_.get_future();
  std::jthread thread_;
};

}  // namespace afresh
