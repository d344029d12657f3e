#include "worker/workspace/cache.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>

#include "common/git/servants.h"
#include "common/text/text.h"
#include "common/wire/pack_transfer.h"
#include "worker/workspace/reclaim.h"

namespace afresh {
namespace {

constexpr std::size_t max_haves = 32;

// Beside the repository's folder, so that it outlasts its removal. Its time is that of the last
// use.
fs::path lock_of(const fs::path& repository) {
  return fs::path(repository).concat(".lock");
}

Descriptor mark_in_use(const fs::path& repository) {
  make_private_folder(repository.parent_path());
  auto lock = Descriptor::open(lock_of(repository), O_RDONLY | O_CREAT);
  ::flock(lock.get(), LOCK_SH);
  ::futimens(lock.get(), nullptr);
  fs::create_directories(repository / "spool");
  return lock;
}

std::vector<CommitId> commits_listed_in(const fs::path& list) {
  std::vector<CommitId> commits;
  for (auto& line : split(fs::exists(list) ? read_file(list) : "", '\n')) {
    if (CommitId commit{std::move(line)}; commit.valid()) commits.push_back(std::move(commit));
  }
  return commits;
}

std::uint64_t disk_usage(const fs::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code error;  // Files come and go while builds run.
  for (fs::recursive_directory_iterator each(folder, fs::directory_options::skip_permission_denied,
                                             error);
       !error && each != fs::recursive_directory_iterator(); each.increment(error)) {
    struct stat status{};
    if (::lstat(each->path().c_str(), &status) == 0)
      bytes += 512 * static_cast<std::uint64_t>(status.st_blocks);
  }
  return bytes;
}

}  // namespace

CachedRepository::CachedRepository(const fs::path& cache, RepositoryId id, std::mutex& fetching,
                                   WorkerTurns& turns, std::shared_ptr<GitServants> servants)
    : id_(std::move(id)),
      folder_(cache / id_.text),
      in_use_(mark_in_use(folder_)),
      objects_(Repository::own(folder_ / "objects.git", std::move(servants))),
      fetching_(fetching),
      turns_(turns) {}

Slot CachedRepository::take_slot(const fs::path& clones) const {
  return {clones, clones == slots() ? gates() : slots(), folder_.parent_path() / ".slots"};
}

void CachedRepository::fetch(Link& link, const std::vector<CommitId>& commits,
                             const std::stop_token& stop) const {
  if (objects_.has(commits)) return;
  const std::scoped_lock lock(fetching_);
  if (objects_.has(commits)) return;
  // The latest that were fetched. It lies among the objects, so that it cannot outlast them.
  const auto list = objects_.git_dir() / "afresh-haves";
  auto haves = objects_.present(commits_listed_in(list));
  receive_commits(link, objects_, {id_, commits, haves, folder_ / "spool"}, stop);
  std::erase_if(haves, [&](const CommitId& have) { return std::ranges::count(commits, have) > 0; });
  haves.insert(haves.begin(), commits.begin(), commits.end());
  std::string text;
  for (std::size_t i = 0; i < std::min(haves.size(), max_haves); ++i) text += haves[i].text + "\n";
  // What it names is on disk already, so it need not survive a crash, nor be read whole.
  write_file(list, text);
}

void CachedRepository::fetch_parcel(Link& link, const CommitId& commit,
                                    const std::stop_token& stop) const {
  if (objects_.has({commit})) return;
  const std::scoped_lock lock(fetching_);
  receive_commits(link, objects_, {id_, {commit}, {}, folder_ / "spool"}, stop);
}

void CachedRepository::fetch_lfs(Link& link, const std::map<std::string, LfsPointer>& pointers,
                                 const std::stop_token& stop) const {
  if (pointers.empty()) return;
  const std::scoped_lock lock(fetching_);
  receive_lfs(link, id_, LfsStore(objects_), pointers, stop);
}

void CachedRepository::ship(Link& link, const CommitId& commit, const CommitId& known,
                            const std::stop_token& stop) const {
  send_commits(link, objects_, {id_, {commit}, {known}, folder_ / "spool"}, stop);
}

void CachedRepository::ship_lfs(Link& link, const std::vector<std::string>& oids,
                                const std::stop_token& stop) const {
  std::map<std::string, fs::path> files;
  for (const auto& oid : oids) files.emplace(oid, LfsStore(objects_).file_of(oid));
  send_lfs(link, id_, files, stop);
}

Cache::Cache(fs::path folder)
    : folder_(std::move(folder)), servants_(std::make_shared<GitServants>()) {}

void Cache::tick() const {
  servants_->dismiss_old();
}

CachedRepository Cache::open(const RepositoryId& id) {
  std::unique_lock lock(mutex_);
  auto& fetching = fetching_[id];
  lock.unlock();
  return {folder_, id, fetching, turns_, servants_};
}

Trimmed trim_cache(const fs::path& folder, std::uint64_t max_bytes, Duration min_idle) {
  Trimmed result;
  if (!fs::exists(folder)) return result;
  // Moved first, so that a crash cannot leave half a repository to be used.
  const auto trash = folder / ".trash";
  remove_by_force(trash);
  std::multimap<fs::file_time_type, std::pair<fs::path, std::uint64_t>> by_last_use;
  for (const auto& entry : fs::directory_iterator(folder)) {
    if (!entry.is_directory() || !fs::exists(lock_of(entry))) continue;
    const auto bytes = disk_usage(entry);
    by_last_use.emplace(fs::last_write_time(lock_of(entry)), std::pair(entry.path(), bytes));
    result.left_bytes += bytes;
  }
  for (const auto& [used, repository] : by_last_use) {
    if (result.left_bytes <= max_bytes || fs::file_time_type::clock::now() - used < min_idle) break;
    const auto& [path, bytes] = repository;
    if (const auto lock = try_lock(lock_of(path))) {
      fs::rename(path, trash);
      result.left_bytes -= bytes;
      result.freed_bytes += bytes;
    }
    remove_by_force(trash);
  }
  return result;
}

}  // namespace afresh
