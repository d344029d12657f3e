#pragma once

#include <map>
#include <mutex>

#include "common/git/lfs.h"
#include "common/git/repository.h"
#include "common/wire/link.h"
#include "worker/workspace/slot.h"
#include "worker/workspace/turns.h"

namespace afresh {

// What a worker keeps of one repository between runs: its objects, and the clones of its slots and
// gates. It is safe from trim_cache() while this object lives.
class CachedRepository {
 public:
  CachedRepository(const fs::path& cache, RepositoryId id, std::mutex& fetching, WorkerTurns& turns,
                   std::shared_ptr<GitServants> servants);

  [[nodiscard]] const Repository& objects() const { return objects_; }
  [[nodiscard]] fs::path slots() const { return folder_ / "slots"; }
  [[nodiscard]] fs::path gates() const { return folder_ / "gates"; }

  // In slots() or gates().
  [[nodiscard]] Slot take_slot(const fs::path& clones) const;

  // Those of the whole worker.
  [[nodiscard]] WorkerTurns& turns() const { return turns_; }

  // Brings whichever of the commits are not here.
  void fetch(Link& link, const std::vector<CommitId>& commits, const std::stop_token& stop) const;

  // The same for a commit that is no part of the branch's history, such as a submodule's.
  void fetch_parcel(Link& link, const CommitId& commit, const std::stop_token& stop) const;

  // Brings whichever of the objects the orchestrator has.
  void fetch_lfs(Link& link, const std::map<std::string, LfsPointer>& pointers,
                 const std::stop_token& stop) const;

  // Sends a commit, less what one that the orchestrator has reaches.
  void ship(Link& link, const CommitId& commit, const CommitId& known,
            const std::stop_token& stop) const;
  void ship_lfs(Link& link, const std::vector<std::string>& oids,
                const std::stop_token& stop) const;

 private:
  RepositoryId id_;
  fs::path folder_;
  Descriptor in_use_;
  Repository objects_;
  std::mutex& fetching_;
  WorkerTurns& turns_;
};

// Any thread may call. Several processes may share the folder.
class Cache {
 public:
  explicit Cache(fs::path folder);

  CachedRepository open(const RepositoryId& id);

  // Call every few seconds.
  void tick() const;

 private:
  fs::path folder_;
  std::mutex mutex_;
  // So that many slots that start together fetch a repository once.
  std::map<RepositoryId, std::mutex> fetching_;
  WorkerTurns turns_;
  std::shared_ptr<GitServants> servants_;
};

struct Trimmed {
  std::uint64_t freed_bytes{};
  std::uint64_t left_bytes{};
};

// Removes whole repositories, least recently used first, until at most `max_bytes` are left. It
// spares those in use, or used within `min_idle`.
Trimmed trim_cache(const fs::path& folder, std::uint64_t max_bytes, Duration min_idle);

}  // namespace afresh
