#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <stop_token>

#include "common/git/repository.h"
#include "schemas/wire.h"

namespace afresh {

// The orchestrator's side of moving commits. A pack under way is a file in the spool folder, so
// memory does not grow with its size. Any thread may call, one at a time for each transfer.
class PackDesk {
 public:
  explicit PackDesk(fs::path spool_folder);  // Empties the folder.

  // Each returns the request's reply, which is a Refusal for a bad pack or a lost transfer, and
  // throws only for a fault of this machine or a stop.
  [[nodiscard]] Reply put(const Repository& into, const PutPack& chunk,
                          const std::stop_token& stop) const;
  [[nodiscard]] Reply get(const Repository& from, const GetPack& chunk,
                          const std::stop_token& stop) const;

  // Removes packs that nobody has touched for this long.
  void sweep(Duration idle) const;

 private:
  struct Verdict {
    Reply reply{};
    std::chrono::steady_clock::time_point given{};
  };

  fs::path spool_folder_;
  // On packs of several chunks that have arrived whole, so that a repeated chunk gets the same
  // answer instead of having the pack sent again.
  mutable std::map<fs::path, Verdict> verdicts_;
  mutable std::mutex mutex_;
};

}  // namespace afresh
