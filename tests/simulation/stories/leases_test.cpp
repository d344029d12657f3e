#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

class Leases : public StoryTest {
 protected:
  Leases() {
    held_up = is_task;
    join("first");
  }
};

TEST_F(Leases, AHealthyLongTaskIsNotHandedOutTwice) {
  start(each({"a"}));
  join("second");
  wait(1h);
  restart_orchestrator();
  wait(1h);
  EXPECT_EQ(std::ranges::count_if(granted, is_task), 1);
  answer(open.front());
  settle();
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Leases, ALateResultIsRefusedAndKeptAside) {
  start(each({"a"}));
  join("second");
  silence("first");
  wait(2 * lease_timeout);
  ASSERT_EQ(open.back().worker, "second");
  EXPECT_FALSE(std::get<Ack>(answer(open.front())).held);
  EXPECT_EQ(task("a").iterations, 0);
  EXPECT_EQ(task("a").state, TaskState::running);
  restart_orchestrator();
  EXPECT_TRUE(git[status().aside.at(0).commit].tree.contains("a:done"));
}

TEST_F(Leases, ALateResultIsKeptAsideAfterAReportInTheMiddleOfItsStepToo) {
  start(each({"a"}));
  auto late = open.front();
  silence("first");
  wait(2 * lease_timeout);
  report(late, Renew{});
  report(late, Hold{"m", 1h, "usage limit"});
  answer(late);
  EXPECT_EQ(status().aside.size(), 1);
}

TEST_F(Leases, AResultForSomeoneElsesLeaseIsRefused) {
  start(each({"a"}));
  join("second");
  auto borrowed = open.front();
  borrowed.worker = "second";
  EXPECT_EQ(std::get<Refusal>(answer(borrowed)).cause, RefusalCause::not_your_lease);
  EXPECT_EQ(task("a").iterations, 0);
  answer(open.front());
  EXPECT_EQ(task("a").iterations, 1);
}

TEST_F(Leases, AResultThatDoesNotAnswerTheOrderIsRefused) {
  auto spec = each({"a"});
  spec.task_check = "has nothing";
  start(spec);
  answer(open.front());
  EXPECT_EQ(std::get<Refusal>(report(open.front(), Checked{})).cause, RefusalCause::malformed);
  EXPECT_EQ(task("a").state, TaskState::running);
}

TEST_F(Leases, ThreeLostWorkersFailATaskButNotItsNeighbours) {
  join("first", 3);
  start(each({"a", "killer", "z"}));
  const auto is_killer = [](const Lease& lease) {
    return lease.task() && lease.task()->file == "killer";
  };
  unsigned deaths = 0;
  held_up = [&](const Lease& lease) { return is_killer(lease) || (deaths < 2 && is_task(lease)); };
  while (task("killer").state == TaskState::running && deaths < 10) {
    kill("first");
    ++deaths;
    settle();
  }
  EXPECT_EQ(deaths, 3);
  EXPECT_THAT(task("killer").failure, HasSubstr("3 workers were lost"));
  EXPECT_EQ(task("a").state, TaskState::done);
  EXPECT_EQ(task("z").state, TaskState::done);
}

TEST_F(Leases, AClockThatJumpsAheadLosesNoWorker) {
  start(each({"a"}));
  jump_clock(1h);
  handle(Tick{});
  EXPECT_EQ(workers().workers.size(), 1);
  EXPECT_LT(status().elapsed, 1min);
}

TEST_F(Leases, ALateHeartbeatFromBeforeARestartCostsNoLease) {
  kill("first");
  start(each({"a"}));
  handle(WorkerHeard{{"key/first"}, {.incarnation = 1, .slots = 1}});
  answer(open.front());
  settle();
  EXPECT_EQ(status().state, RunState::done);
}

}  // namespace
}  // namespace afresh::simulation
