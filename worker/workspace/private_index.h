#pragma once

#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "common/git/repository.h"
#include "worker/workspace/survey.h"

namespace afresh {

// How git treats a folder's files, whatever the files themselves say.
struct FileRules {
  std::string attributes{no_conversions};
  std::string excludes{};
  std::string config{};
  bool operator==(const FileRules&) const = default;
};

// For `attributes` or `excludes`. It matches the path, and hardly any other.
std::string pattern_for(std::string_view path);

struct SubmodulePin {
  std::string path{};
  CommitId commit{};
};

// afresh's own view of a clone's files, kept in a git folder that no agent uses. git never reads
// the config of a repository among those files. The caller must hold the clone's lock.
class PrivateIndex {
 public:
  PrivateIndex(Repository objects, const fs::path& git_dir, fs::path files);

  [[nodiscard]] const fs::path& git_dir() const { return repository_.git_dir(); }
  [[nodiscard]] const fs::path& files() const { return files_; }
  [[nodiscard]] fs::path file() const { return git_dir() / "index"; }

  // Those of the commit that was last restored.
  [[nodiscard]] const std::vector<SubmodulePin>& submodules() const { return submodules_; }

  [[nodiscard]] const FileRules& rules() const { return rules_; }
  void set_rules(FileRules rules);

  // Makes the files, but for ignored ones, those of the commit. The rules must have been set.
  void restore(const CommitId& commit, const std::stop_token& stop);

  // Waits, for about a second at most, until each file that restore() would replace dates from an
  // earlier second. Python, for one, takes a file of the same size and second for the same file.
  void wait_for_a_new_second(const CommitId& commit, const std::stop_token& stop) const;

  // Writes the tree's files, removes those that only the last such tree had, and leaves all others.
  void overlay(std::string_view tree, const std::stop_token& stop);

  // Says that the tree that was last written is this commit's, which may spare restore() all work.
  void name_tree(const CommitId& commit);

  // Leaves what is known of the files to the clone's next holder. It saves only time.
  void store_survey();

  // Stores the files, but for ignored ones, and returns their tree.
  [[nodiscard]] std::string write_tree();

  // Returns the tree that was last written, less these changes. The files stay as they are.
  [[nodiscard]] std::string write_tree_without(const std::vector<TreeChange>& changes);

  [[nodiscard]] std::vector<std::string> tracked(const std::string& pathspec) const;

  // What the next restore() of the same commit would undo. A new folder stands for all that it
  // holds.
  [[nodiscard]] std::vector<std::string> strays() const;

  // The folders among the files that are repositories of their own, and not ignored.
  [[nodiscard]] std::vector<std::string> nested_repositories() const;

 private:
  [[nodiscard]] GitCall call(std::vector<std::string> arguments,
                             const std::stop_token& stop = {}) const;
  [[nodiscard]] std::string insist(const GitCall& call) const;

  [[nodiscard]] std::string label_for(const std::string& revision) const;
  void load_survey();
  [[nodiscard]] bool restore_clean_files(const CommitId& commit, const std::stop_token& stop);
  [[nodiscard]] bool add_edits();
  [[nodiscard]] std::optional<std::set<std::string>> ignored_among(
      const std::vector<std::string>& paths, GitCall check_ignore) const;
  [[nodiscard]] std::optional<Survey> take_survey(const std::set<std::string>& tracked_folders,
                                                  const std::stop_token& stop) const;
  void keep(std::optional<Survey> survey, std::string revision);

  // Returns the commit's folders.
  std::set<std::string> reclaim_tracked_paths(const CommitId& commit, const std::stop_token& stop);
  void remove_untracked(const std::stop_token& stop) const;
  void freeze_submodules(const std::stop_token& stop) const;
  [[nodiscard]] bool remove_what_git_cannot_add() const;

  Repository repository_;
  Repository objects_;
  fs::path files_;
  FileRules rules_;
  std::vector<SubmodulePin> submodules_;
  std::optional<Survey> survey_;  // Only while the files were last seen clean...
  std::string surveyed_;          // ...and were those of this commit or tree, as the index is.
};

}  // namespace afresh
