#pragma once

#include <vector>

#include "common/git/repository.h"
#include "schemas/ids.h"

namespace afresh {

// One run's refs in one of the orchestrator's repositories, all under refs/afresh/RUN/: `base`,
// `branch`, and `pins/COMMIT` for each other commit that a record may name. Any thread may call.
class RunRefs {
 public:
  RunRefs(Repository repository, const RunId& run);

  [[nodiscard]] const Repository& repository() const { return repository_; }

  // Overwrites what an earlier run of this name left.
  void reset(const CommitId& base, const CommitId& head) const;

  void pin(const std::vector<CommitId>& commits) const;

  // Throws unless the branch was at `from`, or is at `to` already.
  void move_branch(const CommitId& from, const CommitId& to) const;

  // Only while no other process or thread works for this run.
  void remove_stale_locks() const;

  void erase() const;

 private:
  Repository repository_;
  std::string prefix_;
};

// The orchestrator's bare repositories: FOLDER/ID.git. Several local runs may share the folder.
class Vault {
 public:
  explicit Vault(fs::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] Repository repository(const RepositoryId& id) const;
  [[nodiscard]] RunRefs refs(const RepositoryId& id, const RunId& run) const;

  // The bases and branches of its latest runs.
  [[nodiscard]] std::vector<CommitId> tips(const RepositoryId& id) const;

  // Frees the objects of erased runs, sparing any that a transfer may just have brought.
  void compact(const RepositoryId& id, const std::stop_token& stop) const;

 private:
  fs::path folder_;
};

}  // namespace afresh
