#pragma once
// Backups, and the removal of old runs.

#include "orchestrator/core/core.h"
#include "orchestrator/landing/vault.h"
#include "orchestrator/store/store.h"

namespace afresh {

// What git holds of a run.
struct RunInGit {
  RunId id{};
  RepositoryId repository{};
  CommitId base{};
  CommitId head{};
};

std::vector<RunInGit> runs_at_rest_since(const Core& core, Time time);

void erase_from_git(const std::vector<RunInGit>& runs, const Vault& vault,
                    const std::stop_token& stop);

// The store is copied first, in an instant, and git afterwards, so the copy of git holds every
// commit that the copied records name. The folder appears only when it is whole.
class BackupUnderWay {
 public:
  // On the store's thread, with everything committed.
  BackupUnderWay(const Core& core, Store& store, fs::path folder);

  // On any thread.
  void finish(const fs::path& state, const Vault& vault, const std::stop_token& stop);

 private:
  fs::path folder_;
  TemporaryFolder draft_;
  std::vector<RunInGit> runs_;
};

}  // namespace afresh
