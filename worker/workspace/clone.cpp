#include "worker/workspace/clone.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "common/git/patch_ref.h"
#include "common/sha256.h"
#include "common/sources/tree_files.h"
#include "common/text/some_of.h"
#include "common/text/text.h"
#include "worker/workspace/agents_git.h"
#include "worker/workspace/leaks.h"
#include "worker/workspace/reclaim.h"

namespace afresh {
namespace {

// In a slot's folder: afresh's indexes of the named files, and of each submodule.
constexpr const char* named_folder = "named";
constexpr const char* modules_folder = "modules";
constexpr const char* unsent_folder = "unsent";

constexpr std::size_t most_paths_named = 10;

void refuse(Snapshot& snapshot, const std::vector<TreeChange>& changes, std::string_view why) {
  if (changes.empty()) return;
  std::vector<std::string> paths;
  paths.reserve(changes.size());
  for (const auto& change : changes) paths.push_back(change.path);
  snapshot.refusal += valid_utf8(fmt::format("The change to {} was refused and undone: {}\n",
                                             some_of(paths, most_paths_named), why));
}

// The rules of a .gitignore that hold at any depth. In a submodule they tell what a build or a test
// run left there from an edit.
std::string unanchored_rules(const fs::path& gitignore) {
  std::string rules;
  if (!fs::is_regular_file(fs::symlink_status(gitignore))) return rules;
  for (const auto& line : split(read_file(gitignore), '\n')) {
    const auto rule = trimmed(line);
    if (rule.starts_with("**/") || rule.find('/') >= rule.size() - 1) rules += line + '\n';
  }
  return rules;
}

void empty_folder(const fs::path& folder) {
  reclaim_as_folder(folder);
  for (const auto& entry : fs::directory_iterator(folder)) remove_by_force(entry);
}

}  // namespace

Clone::Clone(Repository objects, Slot slot, Furnishing furnishing)
    : objects_(std::move(objects)),
      slot_(std::move(slot)),
      furnishing_(std::move(furnishing)),
      index_(objects_, slot_.folder() / "git", slot_.folder() / "files") {
  reclaim_as_folder(files());
  reclaim_as_folder(scratch());
}

Clone::~Clone() {
  try {
    index_.store_survey();
  } catch (const std::exception& error) {
    spdlog::debug("the next check-out of {} will be slower: {}", files().string(), error.what());
  }
}

fs::path Clone::scratch() const {
  return slot_.folder() / "tmp";
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the clone, on disk.
void Clone::forget_last_run() {
  fs::remove(slot_.folder() / "stamp");
  if (const auto named = slot_.folder() / named_folder; fs::exists(named)) {
    PrivateIndex(objects_, named, files()).overlay(empty_tree, {});
    fs::remove_all(named);
  }
  forget_lfs(index_.git_dir());
  std::error_code none;
  for (const auto& entry : fs::directory_iterator(slot_.folder() / modules_folder, none)) {
    forget_lfs(entry.path());
  }
}

void Clone::check_out(const CommitId& commit, const std::stop_token& stop) {
  checked_out_ = {};
  empty_folder(scratch());
  learn_named_files();
  auto excludes = workspace().excludes;
  for (const auto& [path, blob] : named_files_) excludes += pattern_for(path) + '\n';
  restore(index_, commit, excludes, stop);
  renew_agents_git(index_, objects_, commit,
                   workspace().shallow ? objects_.shallow_boundary() : std::vector<CommitId>{});
  fill_submodules(stop);
  if (!named_files_.empty()) {
    PrivateIndex(objects_, slot_.folder() / named_folder, files())
        .overlay(workspace().ignored.text, stop);
  }
  checked_out_ = commit;
}

void Clone::learn_named_files() {
  const auto& parcel = workspace().ignored;
  if (parcel.empty() || !named_files_.empty()) return;
  if (!furnishing_.bring_parcel(parcel)) {
    throw GitError("the orchestrator has lost the files of --include-ignored");
  }
  for (auto& file : objects_.changes(empty_tree, parcel.text)) {
    named_files_.emplace(std::move(file.path), std::move(file.after.id));
  }
}

void Clone::restore(PrivateIndex& index, const CommitId& commit, const std::string& excludes,
                    const std::stop_token& stop) const {
  index.set_rules({.excludes = excludes});
  if (!hurried_) index.wait_for_a_new_second(commit, stop);
  if (workspace().lfs) {
    restore_with_lfs(index, objects_, commit, furnishing_.bring_lfs, stop);
  } else {
    index.restore(commit, stop);
  }
}

void Clone::fill_submodules(const std::stop_token& stop) {
  submodules_.clear();
  auto pending = index_.submodules();
  if (pending.empty()) return;
  const auto excludes = unanchored_rules(files() / ".gitignore") + workspace().excludes;
  while (!pending.empty()) {
    auto pin = std::move(pending.back());
    pending.pop_back();
    const auto git_dir = slot_.folder() / modules_folder / sha256(pin.path);
    const bool was_sent =
        workspace().submodules && std::ranges::count(workspace().absent, pin.commit) == 0;
    if (!was_sent || !furnishing_.bring_parcel(pin.commit)) {
      // What --setup put there stays, but not what an earlier run was sent.
      if (fs::exists(git_dir)) {
        empty_folder(files() / pin.path);
        fs::remove_all(git_dir);
      }
      watch_unsent_submodule(pin.path, excludes);
      continue;
    }
    PrivateIndex index(objects_, git_dir, files() / pin.path);
    restore(index, pin.commit, excludes, stop);
    renew_agents_git(index, objects_, pin.commit, {pin.commit});
    for (const auto& inner : index.submodules())
      pending.push_back({pin.path + '/' + inner.path, inner.commit});
    submodules_.push_back({pin.path, pin.commit.text, true, std::move(index)});
  }
}

// It has no commit here to compare with, so what it holds now stands in for one.
void Clone::watch_unsent_submodule(const std::string& root, const std::string& excludes) {
  std::vector pending{root};
  while (!pending.empty()) {
    const auto path = std::move(pending.back());
    pending.pop_back();
    reclaim_as_folder(files() / path);
    PrivateIndex index(objects_, slot_.folder() / unsent_folder / sha256(path), files() / path);
    index.set_rules({.excludes = excludes});
    std::string tree(empty_tree);
    if (!fs::is_empty(index.files())) {
      auto rules = index.rules();
      for (const auto& inner : index.nested_repositories()) {
        rules.excludes += '\n' + pattern_for(inner);
        pending.push_back(fmt::format("{}/{}", path, inner));
      }
      index.set_rules(std::move(rules));
      tree = index.write_tree();
    }
    submodules_.push_back({path, std::move(tree), false, std::move(index)});
  }
}

Snapshot Clone::snapshot(const CommitId& base, const std::string& message,
                         const std::stop_token& stop) {
  if (checked_out_.empty()) throw std::logic_error("a snapshot needs a finished check_out()");
  Snapshot snapshot;
  const auto tree = tree_of_allowed_edits(snapshot, stop);
  keep_submodule_edits(snapshot, message);
  snapshot.refusal = furnishing_.secrets.masked(snapshot.refusal);
  const bool changed = tree != objects_.tree_of(checked_out_);
  snapshot.commit =
      changed ? objects_.commit_tree(tree, {checked_out_}, message, {}) : checked_out_;
  index_.name_tree(snapshot.commit);
  snapshot.same_as_base = tree == objects_.tree_of(base);
  return snapshot;
}

std::string Clone::tree_of_allowed_edits(Snapshot& snapshot, const std::stop_token& stop) {
  auto tree = index_.write_tree();
  const auto& secrets = furnishing_.secrets;
  if (named_files_.empty() && !workspace().lfs && secrets.values().empty()) return tree;
  std::vector<TreeChange> allowed;
  std::vector<TreeChange> undone;
  std::vector<TreeChange> copies;
  std::vector<TreeChange> leaks;
  auto edited = objects_.changes(checked_out_.text, tree);
  const auto copied = copied_blobs(edited);
  for (auto& change : edited) {
    if (named_files_.contains(change.path)) {
      undone.push_back(std::move(change));
    } else if (copied.contains(change.after.id)) {
      copies.push_back(std::move(change));
    } else {
      (adds_a_secret(secrets, objects_, files(), change) ? leaks : allowed)
          .push_back(std::move(change));
    }
  }
  const auto undo = [&](const std::vector<TreeChange>& changes, std::string_view why) {
    refuse(snapshot, changes, why);
    undone.insert(undone.end(), changes.begin(), changes.end());
  };
  undo(copies, "it is a copy of a file that the user keeps out of git.");
  undo(leaks, "it holds a key or a password. Have the code read that from its environment.");
  if (workspace().lfs) {
    auto edits = lfs_edits(index_, objects_, allowed, furnishing_.bring_lfs, stop);
    snapshot.lfs = std::move(edits.oids);
    undo(edits.of_pointers,
         "it is only a Git LFS pointer here. The user must `git lfs fetch` its contents first.");
    undo(edits.dangling, "it is a Git LFS pointer to nothing. Write the file's contents instead.");
  }
  return undone.empty() ? tree : index_.write_tree_without(undone);
}

// The blobs that these changes copy from named files, as into the .env.bak that `sed -i.bak`
// leaves. Contents that are committed already are no secret.
std::set<std::string> Clone::copied_blobs(const std::vector<TreeChange>& changes) const {
  std::set<std::string_view> named;
  for (const auto& [path, blob] : named_files_) named.insert(blob);
  named.erase(empty_blob);
  std::set<std::string> copied;
  for (const auto& change : changes) {
    if (named.contains(change.after.id)) copied.insert(change.after.id);
  }
  if (copied.empty()) return copied;
  for (const auto& file : objects_.changes(empty_tree, checked_out_.text))
    copied.erase(file.after.id);
  return copied;
}

void Clone::keep_submodule_edits(Snapshot& snapshot, const std::string& message) {
  std::vector<TreeChange> edits;
  std::string patch;
  for (auto& [path, before, was_sent, index] : submodules_) {
    // A link in its place, or on the way to it, leads to files that are not ours.
    if (fs::weakly_canonical(index.files()) != index.files()) continue;
    std::error_code unreadable;
    if (before == empty_tree && fs::is_empty(index.files(), unreadable)) continue;
    const auto tree = index.write_tree();
    const auto diff =
        objects_.git({{"diff-tree", "-r", "-p", "--binary", "--src-prefix=a/" + path + '/',
                       "--dst-prefix=b/" + path + '/', before, tree}});
    if (diff.empty()) continue;
    patch += diff + '\n';
    for (const auto& change : objects_.changes(before, tree))
      edits.push_back({path + '/' + change.path});
    if (was_sent) continue;
    // The next check_out() would take these edits for the work of --setup.
    if (before == empty_tree) {
      empty_folder(index.files());
    } else {
      index.overlay(before, {});
    }
  }
  if (patch.empty()) return;
  refuse(snapshot, edits,
         "submodules are read-only. Solve the task outside them, or say that it is blocked.");
  const auto tree = tree_of_texts(objects_, {{patch_file, furnishing_.secrets.masked(patch)}});
  snapshot.patch = objects_.commit_tree(tree, {}, message, {});
}

std::string Clone::stamp() const {
  const auto path = slot_.folder() / "stamp";
  return fs::exists(path) ? read_file(path) : std::string();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the clone, on disk.
void Clone::set_stamp(std::string_view stamp) {
  replace_file(slot_.folder() / "stamp", stamp);
}

}  // namespace afresh
