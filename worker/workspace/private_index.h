#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "common/git/repository.h"

namespace afresh {

// For info/attributes. Converting line ends would show untouched files as changed in any repository
// that holds a file which breaks its own rules.
constexpr std::string_view no_conversions = "* -text -ident -filter -working-tree-encoding\n";

// afresh's own view of a clone's files, kept in a git folder that no agent uses. git never reads
// the config of a repository among those files. The caller must hold the clone's lock.
class PrivateIndex {
 public:
  PrivateIndex(const Repository& objects, const fs::path& git_dir, fs::path files);

  [[nodiscard]] fs::path file() const { return repository_.git_dir() / "index"; }
  [[nodiscard]] bool has_submodules() const { return !submodules_.empty(); }

  // Makes the files, but for ignored ones, those of the commit.
  void restore(const CommitId& commit, const std::stop_token& stop);

  // Stores the files, but for ignored ones, and returns their tree.
  [[nodiscard]] std::string write_tree() const;

 private:
  [[nodiscard]] GitCall call(std::vector<std::string> arguments,
                             const std::stop_token& stop = {}) const;
  [[nodiscard]] std::string insist(const GitCall& call) const;

  void reclaim_tracked_paths(const CommitId& commit, const std::stop_token& stop);
  void remove_untracked(const std::stop_token& stop) const;
  void freeze_submodules(const std::stop_token& stop) const;
  [[nodiscard]] bool remove_what_git_cannot_add() const;

  Repository repository_;
  fs::path objects_;
  fs::path files_;
  std::vector<std::string> submodules_;
};

}  // namespace afresh
