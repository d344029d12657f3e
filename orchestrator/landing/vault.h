#pragma once

#include <vector>

#include "common/git/repository.h"
#include "schemas/ids.h"
#include "schemas/transfer.h"

namespace afresh {

// One run's refs in one of the orchestrator's repositories, all under refs/afresh/RUN/: `base`,
// `branch`, `parcels/COMMIT`, `patches/NAME`, and `pins/COMMIT` for each other commit that a record
// may name. Any thread may call.
class RunRefs {
 public:
  RunRefs(Repository repository, const RunId& run);

  [[nodiscard]] const Repository& repository() const { return repository_; }

  // Overwrites what an earlier run of this name left.
  void reset(const CommitId& base, const CommitId& head) const;

  void pin(const std::vector<CommitId>& commits) const;
  void pin_parcels(const std::vector<CommitId>& commits) const;

  void pin_submodules_of(const CommitId& commit) const;  // Those that are here, at any depth.
  void pin_patch(const CommitId& patch) const;           // Does nothing for an empty one.
  [[nodiscard]] std::vector<KeptPatch> patches() const;

  // Throws unless the branch was at `from`, or is at `to` already.
  void move_branch(const CommitId& from, const CommitId& to) const;

  // Only while no other process or thread works for this run.
  void remove_stale_locks() const;

  void erase() const;

 private:
  void pin_under(const std::string& folder, const std::vector<CommitId>& commits) const;

  Repository repository_;
  RunId run_;
  std::string prefix_;
};

// The orchestrator's bare repositories: FOLDER/ID.git. Several local runs may share the folder.
class Vault {
 public:
  explicit Vault(fs::path folder);

  [[nodiscard]] Repository repository(const RepositoryId& id) const;
  [[nodiscard]] RunRefs refs(const RepositoryId& id, const RunId& run) const;

  // Unless the question is narrower: the bases, branches and parcels of the latest runs.
  [[nodiscard]] Tips tips(const ListTips& question) const;

  // Frees the objects of erased runs, sparing any that a transfer may just have brought. LFS
  // objects go with the last run.
  void compact(const RepositoryId& id, const std::stop_token& stop) const;

  // Call every few seconds.
  void tick() const;

 private:
  fs::path folder_;
  std::shared_ptr<GitServants> servants_;
};

}  // namespace afresh
