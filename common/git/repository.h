#pragma once
// A git repository, driven through git's own program. Any thread may call.

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <vector>

#include "common/process/process.h"
#include "schemas/work.h"

namespace afresh {

class Coprocess;
class GitServants;

// git failed. The text holds the subcommand and what git said.
struct GitError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct GitCall {
  std::vector<std::string> arguments{};
  std::string input{};
  fs::path input_file{};
  fs::path output_file{};
  fs::path directory{};
  Environment environment{};  // Added to the repository's own.
  std::stop_token stop{};
};

struct RefUpdate {
  std::string ref{};
  CommitId commit{};  // Empty deletes the ref.
};

// What a tree holds at one path. Where it holds nothing, both are all zeros.
struct TreeEntry {
  std::string mode{};
  std::string id{};

  [[nodiscard]] bool exists() const { return mode != "000000"; }
  [[nodiscard]] bool is_file() const { return mode.starts_with("100"); }
  [[nodiscard]] bool is_submodule() const { return mode == "160000"; }
  bool operator==(const TreeEntry&) const = default;
};

struct TreeChange {
  std::string path{};
  TreeEntry before{};
  TreeEntry after{};
};

struct ObjectInfo {
  std::string id{};
  std::string type{};
  std::size_t bytes{};
};

struct MergedTree {
  std::string tree{};  // With conflict markers, unless it is clean.
  bool clean = true;
  std::vector<std::string> conflicts{};
};

struct CommitStep {
  std::string message{};
  std::vector<TreeChange> changes{};
};

// One record for `update-index -z --index-info`.
std::string index_record(const std::string& path, const TreeEntry& entry);

// For info/attributes. Converting line ends would show untouched files as changed in any repository
// that holds a file which breaks its own rules.
constexpr std::string_view no_conversions = "* -text -ident -filter -working-tree-encoding\n";

constexpr std::string_view empty_blob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
constexpr std::string_view empty_tree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

// No hook runs, no GIT_* variable of afresh's environment has any effect, git never sees a model
// key, and objects and refs are synced to disk before a call returns.
class Repository {
 public:
  // One of afresh's own bare repositories, made if it is missing; several threads or processes may
  // do so at once. The user's git settings do not reach it, and git never collects it by itself.
  // With `servants`, most calls start no process.
  static Repository own(const fs::path& git_dir, std::shared_ptr<GitServants> servants = {});

  // A user's repository, read with their settings.
  static Repository users(const fs::path& git_dir);

  [[nodiscard]] const fs::path& git_dir() const { return git_dir_; }

  // Returns stdout, less one final newline. Throws GitError unless git succeeds.
  std::string git(const GitCall& call) const;
  [[nodiscard]] Finished try_git(const GitCall& call) const;

  // The commit that a ref or other revision names, if there is one.
  [[nodiscard]] std::optional<CommitId> resolve(const std::string& revision) const;

  // Those of `commits` that are here, in the same order.
  [[nodiscard]] std::vector<CommitId> present(const std::vector<CommitId>& commits) const;

  [[nodiscard]] bool has(const std::vector<CommitId>& commits) const {
    return present(commits) == commits;
  }

  // What each revision names, if anything.
  [[nodiscard]] std::vector<std::optional<ObjectInfo>> look_up(
      const std::vector<std::string>& revisions) const;

  [[nodiscard]] std::string read_blob(const std::string& revision) const;
  [[nodiscard]] std::string write_blob(std::string_view bytes) const {
    return write_object("blob", bytes);
  }

  [[nodiscard]] bool is_ancestor(const CommitId& ancestor, const CommitId& descendant) const;

  // `commit` must be here.
  [[nodiscard]] std::string tree_of(const CommitId& commit) const;

  // Commits each step on the one before, in one run of git, and returns the commits. A step may
  // only write regular files.
  [[nodiscard]] std::vector<CommitId> commit_series(const CommitId& parent,
                                                    const std::vector<CommitStep>& steps,
                                                    const Author& author) const;

  // `tree` is any revision that names a tree. Never signs.
  [[nodiscard]] CommitId commit_tree(const std::string& tree, const std::vector<CommitId>& parents,
                                     const std::string& message, const Author& author) const;

  // Without a checkout. Throws GitError if they share no history.
  [[nodiscard]] MergedTree merge(const CommitId& ours, const CommitId& theirs) const;

  // All or nothing.
  void update_refs(const std::vector<RefUpdate>& updates) const;

  // Compare and swap; an empty `from` means that the ref must not exist. False if the ref was
  // elsewhere; any other failure throws.
  [[nodiscard]] bool move_ref(const std::string& ref, const CommitId& from,
                              const CommitId& to) const;

  // The paths that differ between two commits; with `globs`, only those that match one. In a glob
  // `*` stays within a folder and `**` crosses folders.
  [[nodiscard]] std::vector<std::string> changed_paths(
      const CommitId& from, const CommitId& to, const std::vector<std::string>& globs = {}) const;

  // The same in full, between any two trees or commits.
  [[nodiscard]] std::vector<TreeChange> changes(std::string_view from, std::string_view to,
                                                const std::vector<std::string>& globs = {}) const;

  // What a tree or commit holds at a path, unless that is a folder.
  [[nodiscard]] std::optional<TreeEntry> entry_at(std::string_view tree,
                                                  const std::string& path) const;

  // The commit's regular files, without links and submodules; with `globs`, those that match one.
  [[nodiscard]] std::vector<std::string> files(const CommitId& commit,
                                               const std::vector<std::string>& globs = {}) const;

  // Writes a pack of all that `wants` reach and `haves` do not. Haves that are not here are
  // ignored.
  void write_pack(const fs::path& pack, const std::vector<CommitId>& wants,
                  const std::vector<CommitId>& haves, const std::stop_token& stop = {}) const;

  // Checks a pack strictly and adds its objects, or throws GitError. Even after a crash in here, a
  // commit is present only with all that it reaches, down to the shallow boundary.
  void read_pack(const fs::path& pack, const std::stop_token& stop = {}) const;

  // The commits that are kept without their parents: the ends of a shallow clone's history, and
  // the commits of submodules.
  [[nodiscard]] std::vector<CommitId> shallow_boundary() const;

  // Lets these commits arrive without their parents. History that is here already is never cut,
  // and a user's repository is left as it is.
  void extend_shallow_boundary(const std::vector<CommitId>& commits) const;

 private:
  Repository(fs::path git_dir, Environment environment, bool own);

  [[nodiscard]] Invocation invocation_of(const GitCall& call) const;

  // Talks with git in a batch mode. Throws GitError if git ends meanwhile.
  void consult(std::vector<std::string> arguments,
               const std::function<void(Coprocess&)>& talk) const;

  // Throws GitError unless each names an object.
  [[nodiscard]] std::vector<std::string> ids_of(const std::vector<std::string>& revisions) const;
  [[nodiscard]] std::string write_object(const std::string& type, std::string_view bytes) const;
  [[nodiscard]] std::vector<TreeChange> diff(std::string_view from, std::string_view to,
                                             const std::vector<std::string>& pathspecs) const;
  void change_refs(const std::string& instructions) const;
  void merge_packs_if_many(const std::stop_token& stop) const;

  fs::path git_dir_;
  Environment environment_;
  bool own_;
  std::shared_ptr<GitServants> servants_;
};

}  // namespace afresh
