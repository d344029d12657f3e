#pragma once

#include <map>
#include <mutex>

#include "common/git/repository.h"
#include "common/wire/link.h"

namespace afresh {

// What a worker keeps of one repository between runs: its objects, and the clones of its slots and
// gates. It is safe from trim_cache() while this object lives.
class CachedRepository {
 public:
  CachedRepository(const fs::path& cache, RepositoryId id, std::mutex& fetching);

  [[nodiscard]] const Repository& objects() const { return objects_; }
  [[nodiscard]] fs::path slots() const { return folder_ / "slots"; }
  [[nodiscard]] fs::path gates() const { return folder_ / "gates"; }

  // Brings whichever of the commits are not here.
  void fetch(Link& link, const std::vector<CommitId>& commits, const std::stop_token& stop) const;

  // Sends a commit that descends from one that the orchestrator has.
  void ship(Link& link, const CommitId& commit, const CommitId& known,
            const std::stop_token& stop) const;

 private:
  RepositoryId id_;
  fs::path folder_;
  Descriptor in_use_;
  Repository objects_;
  std::mutex& fetching_;
};

// Any thread may call. Several processes may share the folder.
class Cache {
 public:
  explicit Cache(fs::path folder) : folder_(std::move(folder)) {}

  CachedRepository open(const RepositoryId& id);

 private:
  fs::path folder_;
  std::mutex mutex_;
  // So that many slots that start together fetch a repository once.
  std::map<RepositoryId, std::mutex> fetching_;
};

struct Trimmed {
  std::uint64_t freed_bytes{};
  std::uint64_t left_bytes{};
};

// Removes whole repositories, least recently used first, until at most `max_bytes` are left. It
// spares those in use, or used within `min_idle`.
Trimmed trim_cache(const fs::path& folder, std::uint64_t max_bytes, Duration min_idle);

}  // namespace afresh
