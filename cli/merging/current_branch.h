#pragma once
// The branch that the user has checked out, with its index and its files.

#include <string>
#include <vector>

#include "cli/checkout.h"

namespace afresh {

class CurrentBranch {
 public:
  // Throws SettingsError if HEAD is detached, or a merge or the like is under way.
  explicit CurrentBranch(const Checkout& checkout);

  [[nodiscard]] std::string name() const;
  // Empty in a repository with no commit.
  [[nodiscard]] const CommitId& head() const { return head_; }

  // The head's tree, with these changes made to it.
  [[nodiscard]] std::string tree(const std::vector<TreeChange>& changes = {}) const;

  // Moves the branch, the index and the files. Of the uncommitted changes, only those in `taken`
  // may be overwritten. `reason` is for the reflog. Throws SettingsError, with nothing changed, if
  // it cannot. head() and tree() stay as they were.
  void move_to(const CommitId& target, const std::vector<TreeChange>& taken,
               const std::string& reason) const;

 private:
  void move_ref_to(const CommitId& target, const std::string& reason) const;

  const Checkout& checkout_;
  const Repository& repository_;
  std::string ref_;
  CommitId head_;
};

// A line for each of the first few, to stand within a message.
std::string path_lines(const std::vector<std::string>& paths);

}  // namespace afresh
