#pragma once

#include "worker/lease.h"
#include "worker/machine.h"
#include "worker/workspace/cache.h"
#include "worker/workspace/clone.h"
#include "worker/workspace/shell.h"

namespace afresh {

// The clone in which one lease does its work, ready for the lease's run.
class Bench {
 public:
  Bench(Lease& lease, const Machine& machine, const CachedRepository& repository,
        const fs::path& clones);

  // Unless the clone last served this run, runs --setup and looks for the run's programs, and
  // throws SettingsError if either fails. That stops the run, so it is never tried on unlanded
  // work.
  void prepare(const CommitId& landed);

  // Makes the files exactly `commit`'s, and runs --setup again if its inputs differ there. If that
  // fails, so does each check on this commit.
  void lay_out(const CommitId& commit);

  // Takes away what checks left behind.
  void tidy();

  [[nodiscard]] Shell shell() const { return {setting_, lease_.stop()}; }

  // Waits for its turn under --check-jobs.
  CheckResult check(const Command& command, unsigned attempts = 1);

  // Commits the files and sends the commit to the orchestrator, even after the lease was stopped.
  Snapshot commit_and_ship(const TaskOrder& task);

  [[nodiscard]] std::string diffstat(const TaskOrder& task) const;

 private:
  [[nodiscard]] Furnishing furnishing(const Machine& machine) const;
  [[nodiscard]] ShellSetting setting_for(const Machine& machine, const fs::path& clones) const;
  [[nodiscard]] std::string run_stamp() const;
  [[nodiscard]] std::string stamp_for(const CommitId& commit) const;

  void bring(const CommitId& commit);
  CheckResult set_up(unsigned attempts);
  CheckResult run_logged(std::string_view what, const Command& command, unsigned attempts);

  Lease& lease_;
  const CachedRepository& repository_;
  Clone clone_;
  ShellSetting setting_;
  CommitId laid_out_;
  bool just_prepared_ = false;  // So that the files are still as they were laid out.
  bool setup_failed_ = false;   // On what is laid out.
};

}  // namespace afresh
