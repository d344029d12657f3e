#pragma once

#include <condition_variable>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <stop_token>

#include "schemas/ids.h"

namespace afresh {

// Work of one worker that takes turns, first come first served. Any thread may call.
class Turns {
 public:
  class Turn {
   public:
    // Waits until fewer than `limit` turns are under way, or else until its patience ends. With a
    // limit of 0 it neither waits nor counts. Throws Interrupted on a stop.
    Turn(Turns& turns, std::uint32_t limit, const std::stop_token& stop,
         std::optional<Duration> patience = {});
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Turns& turns_;
    bool counts_;
  };

 private:
  void wake_next();

  std::mutex mutex_;
  std::list<std::condition_variable_any> waiting_;
  std::uint32_t under_way_ = 0;
};

// All that one worker has.
struct WorkerTurns {
  Turns checks;  // --check-jobs.
  Turns check_outs;
  Turns snapshots;
};

}  // namespace afresh
