#include "worker/workspace/clone.h"

#include <sys/file.h>

#include "common/text/text.h"
#include "worker/workspace/reclaim.h"

namespace afresh {
namespace {

// Outranks the machine's config, so that an agent's commit needs no identity, key, hook or daemon.
constexpr std::string_view agent_config = R"([core]
	repositoryformatversion = 0
	bare = false
	fsmonitor = false
	hooksPath = .git/hooks
[user]
	name = afresh
	email = afresh@localhost
[commit]
	gpgSign = false
[tag]
	gpgSign = false
[gc]
	auto = 0
[maintenance]
	auto = false
)";

// Submodules that a setup command fetched keep their repositories in `modules`.
void empty_git_dir(const fs::path& git_dir, bool keep_modules) {
  reclaim_as_folder(git_dir);
  for (const auto& entry : fs::directory_iterator(git_dir)) {
    if (!keep_modules || entry.path().filename() != "modules") remove_by_force(entry.path());
  }
}

// By hand, as git would need several calls.
void write_agents_git_dir(const fs::path& git_dir, const Repository& objects,
                          const CommitId& commit, const fs::path& index) {
  for (const auto* folder : {"objects/info", "refs/heads", "info", "hooks"}) {
    fs::create_directories(git_dir / folder);
  }
  write_file(git_dir / "config", agent_config);
  write_file(git_dir / "info/attributes", no_conversions);
  write_file(git_dir / "objects/info/alternates", (objects.git_dir() / "objects\n").string());
  write_file(git_dir / "refs/heads/work", commit.text + '\n');
  write_file(git_dir / "HEAD", "ref: refs/heads/work\n");
  fs::copy_file(index, git_dir / "index");
  // git goes by the index's time to tell which files' times are too recent to trust.
  fs::last_write_time(git_dir / "index", fs::last_write_time(index));
}

}  // namespace

void Clone::Unlock::operator()(const Descriptor* lock) const {
  ::flock(lock->get(), LOCK_UN);
  delete lock;
}

Clone::Place Clone::take_free_place(const fs::path& folder) {
  fs::create_directories(folder);
  for (unsigned number = 0;; ++number) {
    auto place = fs::canonical(folder) / std::to_string(number);
    make_private_folder(place);
    if (auto lock = try_lock(place / "lock")) {
      return {std::move(place), {new Descriptor(std::move(*lock)), {}}};
    }
  }
}

Clone::Clone(Repository objects, const fs::path& folder)
    : objects_(std::move(objects)),
      place_(take_free_place(folder)),
      files_(place_.folder / "files"),
      index_(objects_, place_.folder / "git", files_) {
  reclaim_as_folder(files_);
  reclaim_as_folder(scratch());
}

fs::path Clone::scratch() const {
  return place_.folder / "tmp";
}

void Clone::check_out(const CommitId& commit, const std::stop_token& stop) {
  checked_out_ = {};
  remove_by_force(scratch());
  fs::create_directory(scratch());
  index_.restore(commit, stop);
  empty_git_dir(files_ / ".git", index_.has_submodules());
  write_agents_git_dir(files_ / ".git", objects_, commit, index_.file());
  checked_out_ = commit;
}

Snapshot Clone::snapshot(const CommitId& base, const std::string& message) {
  if (checked_out_.empty()) throw std::logic_error("a snapshot needs a finished check_out()");
  const auto tree = index_.write_tree();
  const auto known_trees =
      split(objects_.git(
                {.arguments = {"rev-parse", checked_out_.text + "^{tree}", base.text + "^{tree}"}}),
            '\n');
  const bool changed = tree != known_trees.at(0);
  return {
      .commit = changed ? objects_.commit_tree(tree, {checked_out_}, message, {}) : checked_out_,
      .same_as_base = tree == known_trees.at(1)};
}

std::string Clone::stamp() const {
  const auto path = place_.folder / "stamp";
  return fs::exists(path) ? read_file(path) : std::string();
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the clone, on disk.
void Clone::set_stamp(std::string_view stamp) {
  replace_file(place_.folder / "stamp", stamp);
}

}  // namespace afresh
