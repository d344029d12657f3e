#include "common/wire/pack_transfer.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/random.h"

namespace afresh {
namespace {

// Each new start means that the orchestrator restarted, or lost a reply, during the one before.
constexpr int max_starts = 5;
constexpr std::size_t oids_per_question = 10'000;

// Calls `attempt` with a new transfer id each time that the orchestrator has lost the last.
template <class Attempt>
void restart_if_lost(Attempt attempt) {
  for (int start = 1;; ++start) {
    try {
      attempt(random_id());
      return;
    } catch (const Refused& refused) {
      if (refused.cause != RefusalCause::lost_transfer || start == max_starts) throw;
    }
  }
}

// A place for one file, removed with all in it however the transfer ends.
TemporaryFolder spool_in(const fs::path& folder) {
  make_private_folder(folder);
  return TemporaryFolder(folder);
}

Refusal oversized_object(const std::string& oid) {
  return {RefusalCause::invalid,
          fmt::format("the LFS object {} is over {} GiB. `git lfs ls-files --long` names its file; "
                      "split that, or take it out of the commit",
                      oid, limits::pack_bytes / (1024 * limits::mib))};
}

// `whole` holds what is the same in each chunk, and what the last one adds.
void upload(Link& link, const fs::path& file, const PutPack& whole, const std::stop_token& stop) {
  const auto size = fs::file_size(file);
  if (size > limits::pack_bytes)
    throw Refused(whole.lfs.empty() ? oversized_pack() : oversized_object(whole.lfs));
  restart_if_lost([&](std::uint64_t id) {
    for (std::uint64_t offset = 0; offset < size; offset += limits::chunk_bytes) {
      PutPack chunk{.repository = whole.repository,
                    .transfer = id,
                    .offset = offset,
                    .data = read_file(file, offset, limits::chunk_bytes),
                    .last = offset + limits::chunk_bytes >= size,
                    .lfs = whole.lfs};
      if (chunk.last) chunk.shallow = whole.shallow;
      link.call<Done>(std::move(chunk), stop);
    }
  });
}

// Returns the last chunk.
Chunk download(Link& link, const fs::path& file, const GetPack& first,
               const std::stop_token& stop) {
  Chunk chunk;
  restart_if_lost([&](std::uint64_t id) {
    auto request = first;
    request.transfer = id;
    while (true) {
      chunk = link.call<Chunk>(request, stop);
      write_file_at(file, request.offset, chunk.data);
      if (chunk.last) return;
      request = {.repository = first.repository,
                 .transfer = id,
                 .offset = request.offset + chunk.data.size(),
                 .lfs = first.lfs};
      if (request.offset >= limits::pack_bytes) throw Refused(oversized_pack());
      if (chunk.data.empty()) {
        throw Refused({RefusalCause::malformed, "the orchestrator sent an empty chunk of a pack"});
      }
    }
  });
  return chunk;
}

std::set<std::string> lfs_objects_there(Link& link, const RepositoryId& repository,
                                        std::set<std::string> oids, const std::stop_token& stop) {
  std::set<std::string> there;
  while (!oids.empty()) {
    ListTips question{.repository = repository};
    while (!oids.empty() && question.lfs.size() < oids_per_question) {
      question.lfs.push_back(oids.extract(oids.begin()).value());
    }
    const auto answer = link.call<Tips>(question, stop);
    there.insert(answer.lfs.begin(), answer.lfs.end());
  }
  return there;
}

}  // namespace

Refusal oversized_pack() {
  return {RefusalCause::invalid,
          fmt::format("the commits make a pack of more than {} GiB. Keep large files out of them",
                      limits::pack_bytes / (1024 * limits::mib))};
}

void send_commits(Link& link, const Repository& from, const Transfer& transfer,
                  const std::stop_token& stop) {
  const auto spool = spool_in(transfer.spool_folder);
  const auto pack = spool.path() / "pack";
  from.write_pack(pack, transfer.wants, transfer.haves, stop);
  upload(link, pack, {.repository = transfer.repository, .shallow = from.shallow_boundary()}, stop);
}

void receive_commits(Link& link, const Repository& into, const Transfer& transfer,
                     const std::stop_token& stop) {
  if (into.has(transfer.wants)) return;
  const auto spool = spool_in(transfer.spool_folder);
  const auto pack = spool.path() / "pack";
  const auto last = download(
      link, pack,
      {.repository = transfer.repository, .wants = transfer.wants, .haves = transfer.haves}, stop);
  into.extend_shallow_boundary(last.shallow);
  into.read_pack(pack, stop);
  if (!into.has(transfer.wants)) {
    throw GitError("the orchestrator's pack lacks a commit that was asked for");
  }
}

void send_lfs(Link& link, const RepositoryId& repository,
              const std::map<std::string, fs::path>& objects, const std::stop_token& stop) {
  std::set<std::string> oids;
  for (const auto& [oid, file] : objects) oids.insert(oid);
  const auto there = lfs_objects_there(link, repository, std::move(oids), stop);
  for (const auto& [oid, file] : objects) {
    if (!there.contains(oid)) upload(link, file, {.repository = repository, .lfs = oid}, stop);
  }
}

void receive_lfs(Link& link, const RepositoryId& repository, const LfsStore& into,
                 const std::map<std::string, LfsPointer>& pointers, const std::stop_token& stop) {
  std::set<std::string> lacking;
  for (const auto& [blob, pointer] : pointers) {
    if (!into.has(pointer.oid)) lacking.insert(pointer.oid);
  }
  for (const auto& oid : lfs_objects_there(link, repository, std::move(lacking), stop)) {
    const auto spool = spool_in(into.folder() / "tmp");
    download(link, spool.path() / "object", {.repository = repository, .lfs = oid}, stop);
    if (!into.add(oid, spool.path() / "object")) {
      throw GitError(fmt::format("the orchestrator's copy of the LFS object {} is damaged", oid));
    }
  }
}

}  // namespace afresh
