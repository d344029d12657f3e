#include "cli/merging/current_branch.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <map>
#include <set>
#include <system_error>

#include "cli/uncommitted.h"
#include "common/errors.h"
#include "common/text/some_of.h"
#include "common/text/text.h"

namespace afresh {
namespace {

constexpr std::size_t most_paths_named = 10;

// The user's index, locked as git locks it. Changes go to a copy, which takes its place on
// commit().
class IndexDraft {
 public:
  explicit IndexDraft(const Checkout& checkout)
      : index_(checkout.repository().git_dir() / "index"), draft_(fs::path(index_) += ".lock") {
    try {
      Descriptor::open(draft_, O_WRONLY | O_CREAT | O_EXCL);
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::file_exists) throw;
      throw SettingsError(
          fmt::format("another git command is using {}. Wait for it, or remove that "
                      "file if none is running.",
                      draft_.string()));
    }
  }
  IndexDraft(const IndexDraft&) = delete;
  IndexDraft& operator=(const IndexDraft&) = delete;
  ~IndexDraft() {
    std::error_code ignored;
    if (!committed_) fs::remove(draft_, ignored);
  }

  [[nodiscard]] const fs::path& path() const { return draft_; }

  void commit() {
    fs::rename(draft_, index_);
    committed_ = true;
  }

 private:
  fs::path index_;
  fs::path draft_;
  bool committed_ = false;
};

void stage(const Checkout& checkout, const std::vector<TreeChange>& changes,
           const fs::path& index) {
  auto call = checkout.in_worktree({"update-index", "-z", "--index-info"}, index);
  for (const auto& change : changes) call.input += index_record(change.path, change.after);
  checkout.repository().git(call);
}

bool is_on_disk(const Checkout& checkout, const std::string& path) {
  std::error_code absent;
  const auto status = fs::symlink_status(checkout.root() / path, absent);
  return fs::exists(status) && !fs::is_directory(status);
}

// The paths whose files are not what the index says.
std::set<std::string> unstaged(const Checkout& checkout, const fs::path& index) {
  std::ignore = checkout.repository().try_git(
      checkout.in_worktree({"update-index", "-q", "--refresh"}, index));
  const auto paths = split(checkout.repository().git(checkout.in_worktree(
                               {"diff-files", "-z", "--name-only", "--ignore-submodules"}, index)),
                           '\0');
  return {paths.begin(), paths.end()};
}

// Those of the uncommitted changes that the run started from which are here still, just as they
// were. They are in the result, so nothing is lost if it overwrites them.
std::vector<TreeChange> taken_already(const Checkout& checkout,
                                      const std::vector<TreeChange>& dirty,
                                      const std::vector<TreeChange>& staged) {
  if (dirty.empty()) return {};
  const TemporaryFolder folder;
  const auto index = folder.path() / "index";
  checkout.repository().git(checkout.in_worktree({"read-tree", "--empty"}, index));
  stage(checkout, dirty, index);
  const auto edited = unstaged(checkout, index);
  std::map<std::string, TreeEntry> in_index;
  for (const auto& change : staged) in_index.emplace(change.path, change.after);
  auto taken = dirty;
  std::erase_if(taken, [&](const TreeChange& change) {
    const auto entry = in_index.find(change.path);
    return edited.contains(change.path) ||
           (!change.after.exists() && is_on_disk(checkout, change.path)) ||
           (entry != in_index.end() && entry->second != change.after);
  });
  return taken;
}

std::vector<TreeChange> staged_changes(const Checkout& checkout, const std::string& head_tree,
                                       const fs::path& index) {
  require_no_conflicts(checkout, index);
  return checkout.repository().changes(
      head_tree, checkout.repository().git(checkout.in_worktree({"write-tree"}, index)));
}

// What git would delete to make room for this one: a file in its place or in that of a folder
// above it, or all that a folder in its place holds. `leaving` are the tracked files that go.
std::string obstacle_to(const Checkout& checkout, const TreeChange& change,
                        const std::set<std::string>& leaving) {
  const auto& path = change.path;
  if (!change.after.exists() || (change.before.exists() && !change.before.is_submodule()))
    return {};
  for (auto end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    if (auto above = path.substr(0, end); is_on_disk(checkout, above))
      return leaving.contains(above) ? "" : above;
  }
  if (is_on_disk(checkout, path)) return path;
  const auto folder = checkout.root() / path;
  if (change.after.is_submodule() || !fs::is_directory(folder)) return {};
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    auto inner = entry.path().lexically_relative(checkout.root()).string();
    if (is_on_disk(checkout, inner) && !leaving.contains(inner)) return inner;
  }
  return {};
}

// git would name only the first, and would overwrite an ignored file.
void require_a_clear_way(const Checkout& checkout, const std::string& from, const CommitId& to,
                         const fs::path& index) {
  auto changed = unstaged(checkout, index);
  const auto staged = checkout.repository().git(checkout.in_worktree({"write-tree"}, index));
  for (auto& change : checkout.repository().changes(from, staged))
    changed.insert(std::move(change.path));
  const auto changes = checkout.repository().changes(from, to.text);
  std::set<std::string> leaving;
  for (const auto& change : changes) {
    if (!change.after.exists()) leaving.insert(change.path);
  }
  std::set<std::string> in_the_way;
  for (const auto& change : changes)
    in_the_way.insert(changed.contains(change.path) ? change.path
                                                    : obstacle_to(checkout, change, leaving));
  in_the_way.erase("");
  if (in_the_way.empty()) return;
  throw SettingsError(fmt::format(
      "the merge would overwrite your uncommitted changes to:{}Nothing was changed. Commit them, "
      "or move them out of the way, and merge again.",
      path_lines({in_the_way.begin(), in_the_way.end()})));
}

}  // namespace

CurrentBranch::CurrentBranch(const Checkout& checkout)
    : checkout_(checkout),
      repository_(checkout.repository()),
      ref_(checkout.ask({"symbolic-ref", "--quiet", "HEAD"})),
      head_(repository_.resolve("HEAD").value_or(CommitId{})) {
  const std::map<std::string, std::string> unfinished{{"MERGE_HEAD", "merge"},
                                                      {"CHERRY_PICK_HEAD", "cherry-pick"},
                                                      {"REVERT_HEAD", "revert"},
                                                      {"rebase-merge", "rebase"},
                                                      {"rebase-apply", "rebase"}};
  for (const auto& [file, verb] : unfinished) {
    if (!fs::exists(repository_.git_dir() / file)) continue;
    throw SettingsError(
        fmt::format("a {0} is under way here. Finish it, or run `git {0} --abort`.", verb));
  }
  if (!ref_.starts_with("refs/heads/")) {
    throw SettingsError(
        "HEAD is detached, so there is no branch to merge into. Run `git switch BRANCH` first.");
  }
}

std::string CurrentBranch::name() const {
  return ref_.substr(std::string_view("refs/heads/").size());
}

std::string CurrentBranch::tree(const std::vector<TreeChange>& changes) const {
  auto start = head_.empty() ? std::string(empty_tree) : head_.text;
  if (changes.empty()) return start;
  const TemporaryFolder folder;
  const auto index = folder.path() / "index";
  repository_.git(checkout_.in_worktree({"read-tree", start}, index));
  stage(checkout_, changes, index);
  return repository_.git(checkout_.in_worktree({"write-tree"}, index));
}

void CurrentBranch::move_to(const CommitId& target, const std::vector<TreeChange>& taken,
                            const std::string& reason) const {
  IndexDraft index(checkout_);
  checkout_.copy_index_to(index.path());
  const auto unchanged =
      taken_already(checkout_, taken, staged_changes(checkout_, tree(), index.path()));
  stage(checkout_, unchanged, index.path());
  const auto from = tree(unchanged);
  require_a_clear_way(checkout_, from, target, index.path());
  const auto tried = repository_.try_git(
      checkout_.in_worktree({"read-tree", "-n", "-m", "-u", from, target.text}, index.path()));
  if (!tried.succeeded()) {
    throw SettingsError(fmt::format("git cannot update your files, so nothing was changed: {}",
                                    trimmed(tried.errors)));
  }
  // The branch goes first, as it can be put back.
  move_ref_to(target, reason);
  const auto written = repository_.try_git(
      checkout_.in_worktree({"read-tree", "-m", "-u", from, target.text}, index.path()));
  if (!written.succeeded()) {
    repository_.update_refs({{ref_, head_}});
    throw GitError(
        fmt::format("git failed to write your files, so {} stays where it was, and `git status` "
                    "shows those that it did write: {}",
                    name(), trimmed(written.errors)));
  }
  index.commit();
}

void CurrentBranch::move_ref_to(const CommitId& target, const std::string& reason) const {
  GitCall call{{"update-ref", "-m", reason, "--stdin"}};
  call.input = head_.empty() ? fmt::format("create HEAD {}\n", target.text)
                             : fmt::format("update HEAD {0} {1}\nupdate ORIG_HEAD {1}\n",
                                           target.text, head_.text);
  if (const auto moved = repository_.try_git(call); !moved.succeeded()) {
    throw SettingsError(fmt::format("git cannot move {}, so nothing was changed: {}", name(),
                                    trimmed(moved.errors)));
  }
}

std::string path_lines(const std::vector<std::string>& paths) {
  return "\n  " + some_of(paths, most_paths_named, "\n  ") + '\n';
}

}  // namespace afresh
