#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

class Placing : public StoryTest {
 protected:
  void break_worker(const std::string& broken) {
    fails_anyway = [broken](const std::string& worker, const Command&) { return worker == broken; };
  }

  [[nodiscard]] std::size_t slots_of(const std::string& run) const {
    return std::ranges::count_if(
        open, [&](const Lease& lease) { return lease.task() && lease.grant.run.text == run; });
  }
};

TEST_F(Placing, ABrokenWorkerIsSetAsideWithoutUsingUpIterations) {
  join("broken");
  join("sound");
  break_worker("broken");
  auto spec = each(names("f", 20));
  spec.task_check = "has {file}:done";
  spec.settings.limits.max_iterations = 1;
  start(spec);
  EXPECT_EQ(status().state, RunState::done);
  EXPECT_THAT(log, HasSubstr("worker key/broken is set aside"));
}

TEST_F(Placing, AWorkerInTroubleIsShownAndTheLastOneStopsTheRun) {
  held_up = is_task;
  join("a");
  join("b");
  start(each({"f"}));
  report(open.front(), Trouble{TroubleCause::machine, "the disk is full"});
  EXPECT_EQ(workers().workers.at(1).set_aside, std::vector<std::string>{"r: the disk is full"});
  report(open.front(), Trouble{TroubleCause::settings, "the key is wrong"});
  EXPECT_EQ(status().cause, StopCause::settings);
  EXPECT_EQ(task("f").state, TaskState::ready);
}

TEST_F(Placing, RunsShareThePoolEvenly) {
  held_up = is_task;
  join("w", 6);
  for (const auto* run : {"r", "second", "third"}) start(each(names("f", 50)), run);
  ASSERT_EQ(slots_of("r"), 6);
  for (int finished = 0; finished < 6; ++finished) answer(open.front());
  for (const auto* run : {"r", "second", "third"}) EXPECT_EQ(slots_of(run), 2) << run;
}

TEST_F(Placing, ARunTakesNoMoreSlotsThanItsJobs) {
  held_up = is_task;
  join("w", 6);
  auto spec = each(names("f", 10));
  spec.settings.limits.jobs = 2;
  start(spec);
  EXPECT_EQ(slots_of("r"), 2);
}

TEST_F(Placing, WorkWaitsForAWorkerWithEveryLabel) {
  join("partly", 8, {"gpu"});
  auto spec = each({"a", "b"});
  spec.require = {"gpu", "arm"};
  start(spec);
  wait(1min);
  EXPECT_THAT(log, HasSubstr("waiting for a worker with the label gpu and arm"));
  join("fit", 1, {"arm", "gpu"});
  settle();
  EXPECT_EQ(status().state, RunState::done);
  for (const auto& lease : granted) EXPECT_EQ(lease.worker, "fit");
}

TEST_F(Placing, GatesGoToTheWarmWorkerEvenWithItsSlotsFull) {
  held_up = is_task;
  join("warm");
  auto spec = each(names("f", 5));
  spec.checks = {"build"};
  start(spec);
  join("cold");
  answer(open.back());
  settle();
  ASSERT_TRUE(granted.back().gate());
  EXPECT_EQ(granted.back().worker, "warm");
}

TEST_F(Placing, TheSchedulersRequestDoesNotSendTheGateToAColdWorker) {
  join("warm");
  auto spec = goal();
  spec.checks = {"build"};
  replies = {{calls::add_tasks({{"a"}}), calls::on_task("show_task", "a")}};
  held_up = [&](const Lease& lease) { return !lease.gate() && !requests.empty(); };
  start(spec);
  join("cold");
  ASSERT_EQ(open.size(), 2);
  answer(*std::ranges::find_if(open, is_task));
  settle();
  ASSERT_TRUE(granted.back().gate());
  EXPECT_EQ(granted.back().worker, "warm");
}

TEST_F(Placing, ABrokenWorkerCannotTurnAGreenCheckIntoAGoal) {
  join("broken");
  join("sound");
  break_worker("broken");
  agent = [](const TaskOrder&, Tree& tree) {
    tree["a:1"] = "bug";
    return Ending::claimed;
  };
  auto spec = each({"a"});
  spec.checks = {"build"};
  start(spec);
  ASSERT_EQ(granted.front().worker, "broken");
  EXPECT_EQ(branch().at("a:1"), "old");
  EXPECT_THAT(log, HasSubstr("worker key/broken is set aside"));
}

TEST_F(Placing, ABrokenWorkerCannotKeepAGoalFromBeingMet) {
  join("a-sound");
  join("broken");
  break_worker("broken");
  auto spec = loop();
  spec.checks = {"has main:done"};
  start(spec);
  EXPECT_EQ(status().state, RunState::done);
  EXPECT_EQ(task("main").iterations, 1);
  EXPECT_THAT(log, HasSubstr("worker key/broken is set aside"));
}

TEST_F(Placing, AProgramThatOneWorkerLacksDoesNotStopTheRun) {
  held_up = [](const Lease& lease) { return lease.worker == "bare"; };
  join("bare");
  join("sound");
  auto spec = each({"a"});
  spec.checks = {"true", "build"};
  start(spec);
  report(open.front(), Gated{{{.passed = true}, {.missing_program = "make"}}});
  settle();
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Placing, TwoWorkersThatAgreeOnAGoalAreBothBelieved) {
  for (const auto* worker : {"a", "b", "c"}) join(worker);
  auto spec = loop();
  spec.checks = {"has main:done"};
  start(spec);
  EXPECT_EQ(status().state, RunState::done);
  EXPECT_THAT(log, Not(HasSubstr("set aside")));
  EXPECT_TRUE(granted.at(2).task());
}

TEST_F(Placing, AClockThatJumpsBackKeepsNoWorkerAsideForLonger) {
  held_up = is_task;
  join("a");
  join("b");
  start(each({"f"}));
  report(open.front(), Trouble{TroubleCause::machine, "the disk is full"});
  jump_clock(-10h);
  wait(6min);
  EXPECT_TRUE(workers().workers.at(1).set_aside.empty());
}

}  // namespace
}  // namespace afresh::simulation
