#include "common/wire/pack_transfer.h"

#include <fmt/format.h>

#include "common/random.h"

namespace afresh {
namespace {

// Each new start means that the orchestrator restarted, or lost a reply, during the one before.
constexpr int max_starts = 5;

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

// A place for one pack, removed with all in it however the transfer ends.
TemporaryFolder spool_for(const Transfer& transfer) {
  make_private_folder(transfer.spool_folder);
  return TemporaryFolder(transfer.spool_folder);
}

}  // namespace

Refusal oversized_pack() {
  return {RefusalCause::invalid,
          fmt::format("the commits make a pack of more than {} GiB. Keep large files out of them",
                      limits::pack_bytes / (1024 * limits::mib))};
}

void send_commits(Link& link, const Repository& from, const Transfer& transfer,
                  const std::stop_token& stop) {
  const auto spool = spool_for(transfer);
  const auto pack = spool.path() / "pack";
  from.write_pack(pack, transfer.wants, transfer.haves, stop);
  const auto size = fs::file_size(pack);
  if (size > limits::pack_bytes) throw Refused(oversized_pack());

  restart_if_lost([&](std::uint64_t id) {
    for (std::uint64_t offset = 0; offset < size; offset += limits::chunk_bytes) {
      link.call<Done>(
          PutPack{transfer.repository, id, offset, read_file(pack, offset, limits::chunk_bytes),
                  offset + limits::chunk_bytes >= size},
          stop);
    }
  });
}

void receive_commits(Link& link, const Repository& into, const Transfer& transfer,
                     const std::stop_token& stop) {
  if (into.present(transfer.wants) == transfer.wants) return;
  const auto spool = spool_for(transfer);
  const auto pack = spool.path() / "pack";

  restart_if_lost([&](std::uint64_t id) {
    GetPack request{transfer.repository, id, 0, transfer.wants, transfer.haves};
    while (true) {
      const auto chunk = link.call<Chunk>(request, stop);
      write_file_at(pack, request.offset, chunk.data);
      if (chunk.last) return;
      request = {transfer.repository, id, request.offset + chunk.data.size()};
      if (request.offset >= limits::pack_bytes) throw Refused(oversized_pack());
      if (chunk.data.empty()) {
        throw Refused({RefusalCause::malformed, "the orchestrator sent an empty chunk of a pack"});
      }
    }
  });
  into.read_pack(pack, stop);
  if (into.present(transfer.wants) != transfer.wants) {
    throw GitError("the orchestrator's pack lacks a commit that was asked for");
  }
}

}  // namespace afresh
