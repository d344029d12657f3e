#include "common/wire/pack_transfer.h"

#include <random>
#include <ranges>

#include "orchestrator/server/pack_desk.h"
#include "tests/support/scratch_repository.h"
#include "tests/unit/wire/switchboard.h"

namespace afresh::wire_test {
namespace {

using testing::HasSubstr;

// Bytes that git cannot compress.
std::string noise(std::size_t size) {
  std::mt19937 random(size);
  std::string bytes(size, '\0');
  for (auto& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

enum class Direction : std::uint8_t { send, receive };

// Commits go from `source` to `target`, and either of them may be the orchestrator's.
class PackTransfers : public testing::TestWithParam<Direction> {
 protected:
  void TearDown() override { EXPECT_TRUE(fs::is_empty(peers_spool)); }

  CommitId commit_of_size(std::size_t size) {
    source.write(std::to_string(size), noise(size));
    return source.commit();
  }

  Reply at_desk(const Request& request) {
    if (const auto* put = std::get_if<PutPack>(&request)) return desk->put(target, *put, {});
    return desk->get(source.repository(), std::get<GetPack>(request), {});
  }

  // `before` sees the number of each request ahead of the desk. Returns how many there were.
  std::size_t move(const CommitId& want, const std::vector<CommitId>& haves = {},
                   const std::function<void(std::size_t, const Request&)>& before = {}) {
    const Transfer transfer{{"repo"}, {want}, haves, peers_spool};
    std::vector<std::uint64_t> ids;
    Reply reply;
    board.serve(
        [&] {
          if (GetParam() == Direction::send) {
            send_commits(link, source.repository(), transfer);
          } else {
            receive_commits(link, target, transfer);
          }
        },
        [&](const Incoming& incoming) {
          // The link repeats requests when the machine is slow, and those do not count.
          if (std::ranges::count(ids, incoming.id) > 0) return reply;
          ids.push_back(incoming.id);
          if (before) before(ids.size(), incoming.request);
          return reply = at_desk(incoming.request);
        });
    EXPECT_THAT(target.present({want}), testing::ElementsAre(want));
    return ids.size();
  }

  static constexpr std::size_t three_chunks = 5 * limits::chunk_bytes / 2;

  Switchboard board;
  Link link{board.as_invited(Role::worker)};
  ScratchRepository source;
  Repository target = Repository::own(board.folder() / "target");
  fs::path peers_spool = board.folder() / "peer";
  fs::path desks_spool = board.folder() / "desk";
  std::unique_ptr<PackDesk> desk = std::make_unique<PackDesk>(desks_spool);
};

INSTANTIATE_TEST_SUITE_P(That, PackTransfers, testing::Values(Direction::send, Direction::receive),
                         [](const auto& each) {
                           return each.param == Direction::send ? "send" : "receive";
                         });

TEST_P(PackTransfers, MoveOnlyWhatIsLackingAndASmallPackInOneRoundTrip) {
  const auto large = commit_of_size(three_chunks);
  EXPECT_EQ(move(large), 3);
  EXPECT_EQ(move(commit_of_size(10), {large}), 1);
  EXPECT_TRUE(fs::is_empty(desks_spool));
}

TEST_P(PackTransfers, AreUnharmedByChunksThatAreRepeatedLate) {
  std::vector<Request> earlier;
  const auto repeat_all = [&](std::size_t, const Request& request) {
    for (const auto& each : earlier | std::views::reverse) at_desk(each);
    earlier.push_back(request);
  };
  EXPECT_EQ(move(commit_of_size(three_chunks), {}, repeat_all), 3);
}

TEST_P(PackTransfers, SurviveTheLossOfTheLastReply) {
  const auto requests =
      move(commit_of_size(three_chunks), {}, [&](std::size_t number, const Request& request) {
        if (number == 3) at_desk(request);
      });
  EXPECT_EQ(requests, GetParam() == Direction::send ? 3 : 6);
  EXPECT_TRUE(fs::is_empty(desks_spool));
}

TEST_P(PackTransfers, StartAgainAfterARestart) {
  const auto requests = move(commit_of_size(three_chunks), {}, [&](std::size_t number, auto&) {
    if (number == 2) desk = std::make_unique<PackDesk>(desks_spool);
  });
  EXPECT_EQ(requests, 5);
  EXPECT_TRUE(fs::is_empty(desks_spool));
}

TEST_P(PackTransfers, GiveUpOnAnOrchestratorThatLosesThemEveryTime) {
  const auto commit = commit_of_size(limits::chunk_bytes);
  const auto lose = [&](std::size_t, const Request&) { desk->sweep(Duration::zero()); };
  EXPECT_THAT([&] { move(commit, {}, lose); },
              throws_refused(RefusalCause::lost_transfer, HasSubstr("Try again")));
}

TEST(LfsTransfers, NameAnObjectThatIsTooLargeBeforeAnyOfItIsSent) {
  Switchboard board;
  Link link{board.as_invited(Role::worker)};
  const std::string oid(64, 'a');
  const auto file = board.folder() / "sparse";
  write_file(file, "");
  fs::resize_file(file, limits::pack_bytes + 1);
  const auto send = [&] { send_lfs(link, {"repo"}, {{oid, file}}); };
  board.serve(
      [&] {
        EXPECT_THAT(send,
                    throws_refused(RefusalCause::invalid, HasSubstr(oid + " is over 16 GiB")));
      },
      [](const Incoming&) { return Tips{}; });
}

}  // namespace
}  // namespace afresh::wire_test
