#include <fmt/format.h>
#include <gmock/gmock.h>

#include <atomic>
#include <map>
#include <random>
#include <thread>

#include "common/errors.h"
#include "common/git/lfs.h"
#include "common/sha256.h"
#include "worker/workspace/slot.h"
#include "worker/workspace/turns.h"

namespace afresh {
namespace {

TEST(Slots, NoTwoHeldAtOnceShareANumberAndAFolderKeepsItsOwn) {
  const TemporaryFolder cache;
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): it must repeat.
  std::map<unsigned, Slot> held;
  for (int step = 0; step < 300; ++step) {
    if (held.size() == 6 || (!held.empty() && random() % 2 == 0)) {
      held.erase(std::next(held.begin(), static_cast<std::ptrdiff_t>(random() % held.size())));
      continue;
    }
    const auto repository = cache.path() / std::to_string(random() % 2);
    const bool gate = random() % 3 == 0;
    Slot slot(repository / (gate ? "gates" : "slots"), repository / (gate ? "slots" : "gates"),
              cache.path() / "locks");
    const auto number = slot.number();
    EXPECT_EQ(slot.folder().filename(), std::to_string(number));
    EXPECT_LT(number, 12);
    ASSERT_TRUE(held.emplace(number, std::move(slot)).second);
  }
}

TEST(Turns, NoMoreThanTheLimitAreUnderWay) {
  Turns turns;
  std::atomic<int> under_way = 0;
  std::vector<std::jthread> threads(8);
  for (auto& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 50; ++round) {
        const Turns::Turn turn(turns, 2, {});
        EXPECT_LE(++under_way, 2);
        std::this_thread::yield();
        --under_way;
      }
    });
  }
}

TEST(Turns, AStopEndsTheWaitAndHoldsUpNobody) {
  Turns turns;
  const Turns::Turn first(turns, 1, {});
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(Turns::Turn(turns, 1, stop.get_token()), Interrupted);
  EXPECT_NO_THROW(Turns::Turn(turns, 0, stop.get_token()));
  EXPECT_NO_THROW(Turns::Turn(turns, 2, stop.get_token()));
}

TEST(Turns, OneWhosePatienceEndsGoesAheadAndCounts) {
  Turns turns;
  const Turns::Turn first(turns, 1, {});
  const Turns::Turn impatient(turns, 1, {}, Duration(1));
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_THROW(Turns::Turn(turns, 2, stop.get_token()), Interrupted);
}

TEST(Lfs, OnlyAWholePointerIsOne) {
  const auto oid = sha256("abc");
  EXPECT_EQ(oid, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  const std::string version = "version https://git-lfs.github.com/spec/v1";
  for (const auto* end : {"\n", "\r\n"}) {
    const auto pointer =
        parse_lfs_pointer(fmt::format("{1}{0}oid sha256:{2}{0}size 3{0}", end, version, oid))
            .value_or(LfsPointer{});
    EXPECT_EQ(pointer.oid, oid);
    EXPECT_EQ(pointer.size, 3);
  }
  EXPECT_FALSE(parse_lfs_pointer("oid sha256:" + oid + "\nsize 3\n"));
  EXPECT_FALSE(parse_lfs_pointer(version + "\noid sha256:" + oid + "\n"));
  EXPECT_FALSE(parse_lfs_pointer(version + "\noid sha256:../" + oid.substr(3) + "\nsize 3\n"));
}

TEST(Lfs, AStoreTakesOnlyWhatItsNameSays) {
  const TemporaryFolder folder;
  const LfsStore store(folder.path() / "lfs");
  write_file(folder.path() / "file", "abc");
  EXPECT_FALSE(store.add(sha256("abd"), folder.path() / "file"));
  EXPECT_FALSE(store.has(sha256("abd")));
  EXPECT_FALSE(store.has("../../file"));
  EXPECT_TRUE(store.add(sha256("abc"), folder.path() / "file"));
  EXPECT_EQ(read_file(store.file_of(sha256("abc"))), "abc");
}

}  // namespace

}  // namespace afresh
