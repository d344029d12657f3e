#pragma once

#include <string>
#include <vector>

#include "common/git/repository.h"

namespace afresh {

// The user's repository, found from the current folder. afresh only ever adds objects, its branch
// and refs/afresh/* to it.
class Checkout {
 public:
  static Checkout here();  // Throws SettingsError if there is none.

  [[nodiscard]] const Repository& repository() const { return repository_; }

  // The same for all of its worktrees.
  [[nodiscard]] const fs::path& home() const { return home_; }

  // The same in every clone, so that a cluster keeps one copy.
  [[nodiscard]] RepositoryId id() const;

  // HEAD, or an empty commit in a repository that has none. Throws SettingsError for a kind of
  // repository that cannot be worked on.
  [[nodiscard]] CommitId base() const;

  [[nodiscard]] Author author() const;

  // What a run from `base` will not see or do.
  [[nodiscard]] std::vector<std::string> caveats(const CommitId& base) const;

  // Throws SettingsError unless a branch of this name can be made.
  void require_new_branch(const std::string& branch) const;

  // The N after that of the last run rN that left refs here.
  [[nodiscard]] std::uint32_t next_run_number() const;

  // Empty if the branch is at `head`, or could be moved there.
  [[nodiscard]] std::string why_left_alone(const std::string& branch, const CommitId& head) const;

  // Makes or fast-forwards the branch. Returns why not, if it had to be left alone.
  [[nodiscard]] std::string advance_branch(const std::string& branch, const CommitId& head) const;

 private:
  Checkout(Repository repository, fs::path home);

  [[nodiscard]] std::string obstacle(const std::string& ref, const std::optional<CommitId>& current,
                                     const CommitId& head) const;
  [[nodiscard]] std::string ask(std::vector<std::string> arguments) const;

  Repository repository_;
  fs::path home_;
};

}  // namespace afresh
