#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "common/process/process.h"

namespace afresh {

class Coprocess;

// git programs in their batch modes, kept from one request to the next: starting git takes fifty
// times as long as most answers. Any thread may call.
class GitServants {
 public:
  // It must read all of the answer. If it throws, the servant is dismissed.
  using Talk = std::function<void(Coprocess&)>;

  GitServants();
  GitServants(const GitServants&) = delete;
  GitServants& operator=(const GitServants&) = delete;
  ~GitServants();

  // Has one servant of this kind to itself. With none idle it starts one, or waits if there are
  // enough.
  void consult(const std::string& kind, const std::function<Invocation()>& start, const Talk& talk);

  // Call every few seconds. A servant holds on to the objects that it has read, and to packs that
  // have since been removed, so none is kept for long.
  void dismiss_old();

 private:
  struct Servant;

  std::mutex mutex_;
  std::condition_variable returned_;
  std::list<Servant> idle_;
  std::map<std::string, unsigned> busy_;  // By kind.
};

}  // namespace afresh
