#include "orchestrator/server/pack_desk.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "common/wire/pack_transfer.h"
#include "tests/support/scratch_repository.h"

namespace afresh::wire_test {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

auto is_refusal(RefusalCause cause, const std::string& words) {
  return testing::VariantWith<Refusal>(testing::FieldsAre(cause, HasSubstr(words)));
}

// While it lives, the program `git` is this shell script.
class StandInGit {
 public:
  explicit StandInGit(const std::string& script) {
    write_file(folder_.path() / "git", "#!/bin/sh\n" + script);
    fs::permissions(folder_.path() / "git", fs::perms::owner_all);
    set_path(folder_.path());
  }
  StandInGit(const StandInGit&) = delete;
  StandInGit& operator=(const StandInGit&) = delete;
  ~StandInGit() { set_path(original_path_); }

 private:
  static void set_path(const std::string& path) {
    ::setenv("PATH", path.c_str(), 1);  // NOLINT(concurrency-mt-unsafe): no other thread runs.
  }

  TemporaryFolder folder_;
  std::string original_path_ = current_environment().at("PATH");
};

class PackDesks : public testing::Test {
 protected:
  [[nodiscard]] std::string pack_of(const CommitId& want,
                                    const std::vector<CommitId>& haves = {}) const {
    source.repository().write_pack(folder.path() / "pack", {want}, haves);
    return read_file(folder.path() / "pack");
  }

  [[nodiscard]] Reply put(std::uint64_t offset, const std::string& data, bool last = true,
                          std::uint64_t transfer = 1) const {
    return desk.put(target, {{"repo"}, transfer, offset, data, last}, {});
  }

  TemporaryFolder folder;
  ScratchRepository source;
  Repository target = Repository::own(folder.path() / "target");
  fs::path spool = folder.path() / "spool";
  PackDesk desk{spool};
};

TEST_F(PackDesks, RefuseAPackThatFailsTheStrictCheckInGitsWords) {
  source.write("file", "text");
  source.commit();
  const auto entry = "040000 tree " + source.git({"rev-parse", "HEAD^{tree}"}) + "\t.git\n";
  const auto tree = source.repository().git({.arguments = {"mktree"}, .input = entry});
  const auto harmful = source.repository().commit_tree(tree, {}, "harmful", {"A", "a@example.com"});
  EXPECT_THAT(put(0, pack_of(harmful)), is_refusal(RefusalCause::invalid, "hasDotgit"));
  EXPECT_TRUE(target.present({harmful}).empty());
  EXPECT_TRUE(fs::is_empty(spool));
}

TEST_F(PackDesks, RefusePacksThatAreEmptyCutShortOrLackAParent) {
  const auto parent = source.commit("parent");
  const auto child = source.commit("child");
  for (const auto& bad : {std::string(), pack_of(child).substr(0, 40), pack_of(child, {parent})}) {
    EXPECT_THAT(put(0, bad), is_refusal(RefusalCause::invalid, "strict check"));
  }
  EXPECT_TRUE(target.present({child}).empty());
}

TEST_F(PackDesks, DoNotBlameThePackForAFullDiskOrAKilledGit) {
  const PutPack whole{{"repo"}, 1, 0, pack_of(source.commit()), true};
  for (const auto* failure :
       {"echo 'fatal: write error: No space left on device' >&2; exit 128", "kill -KILL $$"}) {
    const StandInGit git(failure);
    EXPECT_THROW(std::ignore = desk.put(Repository::own(target.git_dir()), whole, {}), GitError);
    EXPECT_TRUE(fs::is_empty(spool));
  }
}

TEST_F(PackDesks, BoundChunksAndPacks) {
  EXPECT_THAT(put(0, std::string(limits::chunk_bytes + 1, 'x')),
              is_refusal(RefusalCause::invalid, "at most"));
  for (const auto offset : {limits::pack_bytes, ~std::uint64_t{0}}) {
    EXPECT_THAT(put(offset, "x"), is_refusal(RefusalCause::invalid, "16 GiB"));
  }
}

TEST_F(PackDesks, NameAWantedCommitThatTheyLack) {
  const auto here = source.commit();
  const CommitId absent{std::string(40, 'a')};
  EXPECT_THAT(desk.get(source.repository(), {{"repo"}, 1, 0, {here, absent, here}}, {}),
              is_refusal(RefusalCause::invalid, absent.text));
  EXPECT_THAT(desk.get(source.repository(), {{"repo"}, 1, 0, {CommitId{}}}, {}),
              is_refusal(RefusalCause::invalid, "empty"));
}

TEST_F(PackDesks, SweepAwayOnlyIdleTransfers) {
  const auto pack = pack_of(source.commit());
  ASSERT_EQ(put(0, pack.substr(0, 10), false, 1), Reply(Done{}));
  fs::last_write_time(*fs::directory_iterator(spool), fs::file_time_type::clock::now() - 2h);
  ASSERT_EQ(put(0, pack.substr(0, 10), false, 2), Reply(Done{}));
  desk.sweep(1h);
  EXPECT_THAT(put(10, pack.substr(10), true, 1), is_refusal(RefusalCause::lost_transfer, "lost"));
  EXPECT_EQ(put(10, pack.substr(10), true, 2), Reply(Done{}));
}

}  // namespace
}  // namespace afresh::wire_test
