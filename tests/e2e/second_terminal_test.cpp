// The other verbs, while a run goes on and after it has ended or crashed.

#include <csignal>

#include "tests/e2e/story.h"

namespace afresh {
namespace {

using SecondTerminal = Story;

TEST_F(SecondTerminal, StatusLogAndAttachFollowALiveRunToItsEnd) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  const auto status = afresh({"status"}).json();
  EXPECT_EQ((Words{status.state, status.task("f1").state, status.task("f2").state}),
            (Words{"running", "done", "running"}));
  EXPECT_TRUE(holds(user.run({"log"}).output, "a.txt: done"));
  EXPECT_FALSE(holds(user.run({"log", "--task", "b.txt"}).output, "a.txt: done"));
  const auto resumed = afresh({"resume"});
  EXPECT_EQ(resumed.status, 2);
  EXPECT_TRUE(holds(resumed.errors, "afresh attach"));

  auto log = user.start({"log", "-f"});
  auto attached = start({"attach"});
  ASSERT_TRUE(log.prints("a.txt: done") && attached.prints("a.txt: done"));
  set_mark("go");
  const auto outcome = run.wait();
  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(holds(log.wait().output, "b.txt: done"));
  EXPECT_EQ(attached.wait().status, 0) << attached.errors();
  EXPECT_EQ(attached.output(), outcome.output);
}

TEST_F(SecondTerminal, TheBranchKeepsUpWhileTheRunWaits) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  const auto head = afresh({"status"}).json().head;

  EXPECT_TRUE(eventually(
      [&] { return repository.repository().resolve("refs/heads/afresh/r1") == CommitId{head}; }));
}

TEST_F(SecondTerminal, LeavingAttachLeavesTheRunGoing) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  auto attached = start({"attach"});
  ASSERT_TRUE(attached.prints("a.txt: done"));
  attached.signal(SIGINT);

  EXPECT_EQ(attached.wait().status, 130);
  set_mark("go");
  EXPECT_EQ(run.wait().status, 0);
}

TEST_F(SecondTerminal, CancelEndsALiveRunForGoodAndKeepsItsWork) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  const auto cancelled = afresh({"cancel"});

  ASSERT_EQ(cancelled.status, 0) << cancelled;
  EXPECT_EQ(cancelled.json().state, "cancelled");
  EXPECT_EQ(file_at(cancelled.json().task("b.txt").ref, "b.txt"), "new");
  EXPECT_EQ(run.wait().status, 1);
  EXPECT_EQ(run.output(), cancelled.output) << run.errors();
  EXPECT_EQ(afresh({"resume"}).status, 2);
}

TEST_F(SecondTerminal, AfterACrashEveryVerbStillAnswers) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  auto log = user.start({"log", "-f"});
  ASSERT_TRUE(log.prints("a.txt: done"));
  run.signal(SIGKILL);
  run.wait();

  EXPECT_EQ(log.wait().status, 0);
  EXPECT_EQ(afresh({"status"}).json().state, "paused");
  EXPECT_TRUE(holds(user.run({"status"}).output, "afresh resume --run r1"));
  EXPECT_EQ(afresh({"attach"}).status, 1);
  EXPECT_EQ(landed_tasks(), Words{"f1"});
  EXPECT_EQ(afresh({"cancel"}).json().state, "cancelled");
}

TEST_F(SecondTerminal, TwoRunsStartedAtOnceShareARepository) {
  auto first = start(Words{"loop", "One"} + using_agent("echo 1 > a.txt; " + hold_at("one")));
  auto second = start(Words{"loop", "Two"} + using_agent("echo 2 > a.txt; " + hold_at("two")));
  ASSERT_TRUE(first.prints("started") && second.prints("started"))
      << first.errors() << second.errors();
  ASSERT_TRUE(appears(mark("one")) && appears(mark("two")));
  set_mark("go");

  EXPECT_EQ(file_at(first.wait().json().branch, "a.txt"), "1");
  EXPECT_EQ(file_at(second.wait().json().branch, "a.txt"), "2");
}

TEST_F(SecondTerminal, GcRemovesRunsAtRestAndSparesBranchesAndLiveRuns) {
  ASSERT_EQ(afresh({"run", "--each", "c.txt", "--exec", "echo new > {file}"}).status, 0);
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));

  EXPECT_TRUE(holds(user.run({"gc"}).output, "Removed 0 runs"));
  EXPECT_TRUE(holds(user.run({"gc", "--dry-run"}).output, "Would free the cached clones"));
  EXPECT_TRUE(holds(user.run({"gc", "--older-than", "1ms", "--dry-run"}).output, ": r1."));
  EXPECT_EQ(afresh({"status", "--run", "r1"}).status, 0);
  EXPECT_TRUE(holds(user.run({"gc", "--older-than", "1ms"}).output, "Removed 1 run "));
  EXPECT_EQ(afresh({"status", "--run", "r1"}).status, 2);
  EXPECT_EQ(repository.git({"for-each-ref", "refs/afresh/r1"}), "");
  EXPECT_EQ(file_at("afresh/r1", "c.txt"), "new");
  set_mark("go");
  EXPECT_EQ(run.wait().status, 0);
}

}  // namespace
}  // namespace afresh
