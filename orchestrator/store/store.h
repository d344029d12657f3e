#pragma once

#include <functional>
#include <memory>
#include <stdexcept>

#include "common/files.h"
#include "orchestrator/core/events.h"

namespace afresh {

// The text names the folder, the cause and what to do.
struct StoreError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// An orchestrator's records and logs, in RocksDB. One thread. Every call may throw StoreError.
class Store {
 public:
  enum class Access : std::uint8_t { read, write };

  // Hands each record to `restore`, in the order that Core::restore() needs. A writer makes the
  // store if `folder` does not exist. A store that is damaged, or of a later version, is refused
  // before anything in it has changed.
  Store(fs::path folder, Access access, const std::function<void(Record)>& restore);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  // Nothing is stored until commit().
  void stage(const Outcome& outcome);

  // Writes all that was staged or none of it. It is durable on return, unless it was only log.
  void commit();

  // Fills in `entries`, `next` and `more` from what has been committed.
  LogPage read_log(const ReadLog& request);

  // Makes a new folder hold a copy of all that has been committed.
  void checkpoint(const fs::path& folder);

 private:
  class Database;
  std::unique_ptr<Database> database_;
};

}  // namespace afresh
