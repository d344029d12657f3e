#include "worker/workspace/agents_git.h"

#include <sys/stat.h>

#include <map>
#include <set>
#include <string_view>
#include <utility>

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
[submodule]
	active = .
)";

// The worker's store is read-only in a sandbox. Git LFS still reads it, beside the borrowed
// objects.
constexpr const char* own_lfs_store = "[lfs]\n\tstorage = lfs\n";

using Texts = std::map<fs::path, std::string>;

// Whether it may stay. Making a dozen files anew would take longer than reading them.
bool is_as_made(const fs::path& path, const Texts& texts) {
  const auto text = texts.find(path);
  struct stat status{};
  return text != texts.end() && ::lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (status.st_mode & S_IRWXU) == (S_IRUSR | S_IWUSR) && status.st_nlink == 1 &&
         std::cmp_equal(status.st_size, text->second.size()) && read_file(path) == text->second;
}

}  // namespace

// By hand, as git would need several calls.
void renew_agents_git(const PrivateIndex& index, const Repository& objects, const CommitId& commit,
                      const std::vector<CommitId>& boundary) {
  const auto git_dir = index.files() / ".git";
  Texts texts{
      {git_dir / "config", std::string(agent_config) + index.rules().config + own_lfs_store},
      {git_dir / "info/attributes", index.rules().attributes},
      {git_dir / "info/exclude", index.rules().excludes},
      {git_dir / "objects/info/alternates", (objects.git_dir() / "objects\n").string()},
      {git_dir / "refs/heads/work", commit.text + '\n'},
      {git_dir / "HEAD", "ref: refs/heads/work\n"}};
  for (const auto& end : boundary) texts[git_dir / "shallow"] += end.text + '\n';
  // Each sorts before those inside it.
  std::set folders{git_dir};
  for (const auto* folder : {"hooks", "info", "objects", "objects/info", "refs", "refs/heads"})
    folders.insert(git_dir / folder);
  // Submodules that a setup command fetched keep their repositories there.
  const auto spared = index.submodules().empty() ? fs::path() : git_dir / "modules";

  for (const auto& folder : folders) {
    reclaim_as_folder(folder);
    for (const auto& entry : fs::directory_iterator(folder)) {
      if (is_as_made(entry, texts)) {
        texts.erase(entry);
      } else if (!folders.contains(entry) && entry.path() != spared) {
        remove_by_force(entry);
      }
    }
  }
  for (const auto& [path, text] : texts) write_file(path, text);
  fs::copy_file(index.file(), git_dir / "index");
  // git goes by the index's time to tell which files' times are too recent to trust.
  fs::last_write_time(git_dir / "index", fs::last_write_time(index.file()));
}

}  // namespace afresh
