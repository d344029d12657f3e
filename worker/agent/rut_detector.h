#pragma once

#include <map>
#include <set>

#include "worker/agent/toolbox.h"

namespace afresh {

// Notices when the same action gives the same result three times, with no change in between.
class RutDetector {
 public:
  void record(const ToolCall& call, const Observation& observation);
  [[nodiscard]] bool in_a_rut() const { return in_a_rut_; }

 private:
  std::set<std::size_t> ever_seen_;
  std::map<std::size_t, unsigned> since_last_change_;
  bool in_a_rut_ = false;
};

}  // namespace afresh
