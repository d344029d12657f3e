#pragma once

#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/spdlog.h>

namespace afresh::wire_test {

// Stands in for the default logger while it lives.
class CapturedLog {
 public:
  CapturedLog() {
    sink_->set_pattern("%v");
    spdlog::set_default_logger(std::make_shared<spdlog::logger>("captured", sink_));
  }
  CapturedLog(const CapturedLog&) = delete;
  CapturedLog& operator=(const CapturedLog&) = delete;
  ~CapturedLog() { spdlog::set_default_logger(original_); }

  [[nodiscard]] std::vector<std::string> lines() const { return sink_->last_formatted(); }

 private:
  using Sink = spdlog::sinks::ringbuffer_sink_mt;
  std::shared_ptr<spdlog::logger> original_ = spdlog::default_logger();
  std::shared_ptr<Sink> sink_ = std::make_shared<Sink>(100);
};

}  // namespace afresh::wire_test
