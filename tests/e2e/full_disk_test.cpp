// The state folder on a small disk of its own, which needs the right to mount.

#include <sched.h>
#include <sys/mount.h>

#include "tests/e2e/story.h"

namespace afresh {
namespace {

// With no room left the store cannot even record the stop; with a little, only git fails.
class FullDisk : public Story, public ::testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    fs::create_directory(disk);
    // In a namespace of its own, the mount cannot outlive the test.
    if (::unshare(CLONE_NEWNS) != 0 ||
        ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0 ||
        ::mount("tmpfs", disk.c_str(), "tmpfs", 0, "size=32m") != 0) {
      GTEST_SKIP() << "this user may not mount a small tmpfs";
    }
  }
  void TearDown() override { ::umount2(disk.c_str(), MNT_DETACH); }

  std::string disk = mark("disk");
};

TEST_P(FullDisk, TheRunStopsSaysWhyAndResumesOnceThereIsRoom) {
  const Words state{"--state", disk + "/state"};
  const auto filler = disk + "/filler";
  const auto fill = "cat /dev/zero > " + filler + " 2>/dev/null; truncate -s -" +
                    std::to_string(GetParam()) + "K " + filler;
  const auto stopped =
      afresh(Words{"run", "--each", "a.txt", "--exec",
                   "echo new > {file}; if mkdir " + mark("once") + "; then " + fill + "; fi"} +
             state);

  EXPECT_EQ(stopped.status, 1) << stopped;
  EXPECT_TRUE(holds(stopped.errors, "No space left"));
  EXPECT_TRUE(holds(stopped.errors, "afresh resume"));
  fs::remove(filler);
  const auto resumed = afresh(Words{"resume"} + state);
  ASSERT_EQ(resumed.status, 0) << resumed;
  EXPECT_EQ(landed_tasks(), Words{"f1"});
}

INSTANTIATE_TEST_SUITE_P(KibibytesLeft, FullDisk, ::testing::Values(0, 16));

}  // namespace
}  // namespace afresh
