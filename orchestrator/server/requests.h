#pragma once

#include <set>

#include "orchestrator/server/driver.h"
#include "orchestrator/server/pack_desk.h"

namespace afresh {

// Answers peers' requests. The Listener has already checked that the peer may make them.
class Requests {
 public:
  Requests(const fs::path& state, const Core& core, Store& store, const Vault& vault,
           const PackDesk& packs, Driver& driver);

  void serve(Incoming incoming);

  // Call after Driver::commit(): it answers readers of the log from what is stored.
  void serve_readers(Listener& listener);

 private:
  struct Reader {
    Asker asker;
    ReadLog request;
    Time deadline;
  };

  void on(const Heartbeat& heartbeat);
  void on(const Report& report);
  void on(const Progress& progress);
  void on(const ListTips& list);
  void on(PutPack& chunk);
  void on(const GetPack& chunk);
  void on(const StartRun& start);
  void on(const FindRun& find);
  void on(const StopRun& stop);
  void on(const ResumeRun& resume);
  void on(const GetStatus& get);
  void on(const ReadLog& read);
  void on(const ListWorkers& list);
  void on(const Backup& backup);
  void on(const Collect& collect);

  [[nodiscard]] WorkerId worker_named(const WorkerName& name) const;

  // Refuses the request, and returns null, if there is no such run.
  const Run* known(const RunId& id);

  void refuse(std::string message);

  fs::path state_;
  const Core& core_;
  Store& store_;
  const Vault& vault_;
  const PackDesk& packs_;
  Driver& driver_;
  std::set<RunId> reserved_names_;  // Of runs whose refs are being made or erased.
  std::vector<Reader> readers_;

  // Of the request at hand.
  Peer peer_;
  Asker asker_;
};

}  // namespace afresh
