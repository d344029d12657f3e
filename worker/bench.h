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

  // Makes the files exactly `commit`'s.
  void lay_out(const CommitId& commit);

  // Takes away what checks left behind.
  void tidy();

  [[nodiscard]] Shell shell() const { return {setting_, lease_.stop()}; }

  CheckResult check(const Command& command, unsigned attempts = 1);

  // Commits the files and sends the commit to the orchestrator, even after the lease was stopped.
  Snapshot commit_and_ship(const TaskOrder& task);

  [[nodiscard]] std::string diffstat(const TaskOrder& task) const;

 private:
  void set_up();

  Lease& lease_;
  const CachedRepository& repository_;
  Clone clone_;
  ShellSetting setting_;
  CommitId laid_out_;
};

// A SettingsError.
[[noreturn]] void throw_not_installed(const std::string& command, const std::string& program);

}  // namespace afresh
