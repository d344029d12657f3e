#pragma once

#include <fmt/format.h>

#include <functional>
#include <map>
#include <ostream>

#include "schemas/ids.h"

namespace afresh::simulation {

// True time, and all that is yet to happen. Things due at one moment happen in the order given.
class Timeline {
 public:
  explicit Timeline(std::ostream* trace) : trace_(trace) {}

  [[nodiscard]] Duration now() const { return now_; }

  void after(Duration delay, std::function<void()> what) {
    agenda_.emplace(now_ + delay, std::move(what));
  }

  void step() {
    const auto next = agenda_.extract(agenda_.begin());
    now_ = next.key();
    next.mapped()();
  }

  [[nodiscard]] bool traced() const { return trace_ != nullptr; }

  template <class... Arguments>
  void trace(fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    if (!trace_) return;
    *trace_ << fmt::format("{:7} {}\n", now_.count(),
                           fmt::format(format, std::forward<Arguments>(arguments)...));
  }

 private:
  std::ostream* trace_;
  Duration now_{};
  std::multimap<Duration, std::function<void()>> agenda_;
};

}  // namespace afresh::simulation
