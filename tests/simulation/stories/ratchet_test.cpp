#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

class Ratchet : public StoryTest {
 protected:
  Ratchet() { join("w", 4); }

  void start_with(RunSpec spec, std::vector<std::string> checks) {
    spec.checks = std::move(checks);
    start(spec);
  }
};

TEST_F(Ratchet, AGreenCheckStaysGreen) {
  agent = [](const TaskOrder& order, Tree& tree) {
    if (order.file == "a") tree["a:1"] = "bug";
    return finish_at_once(order, tree);
  };
  start_with(each({"a", "b"}), {"build"});
  EXPECT_EQ(task("a").state, TaskState::failed);
  EXPECT_EQ(branch().at("a:1"), "old");
  EXPECT_EQ(task("b").state, TaskState::done);
}

TEST_F(Ratchet, AGoalJoinsTheGateWhenItFirstPasses) {
  agent = [](const TaskOrder& order, Tree& tree) {
    if (order.id.text == "undo") tree.erase("meet:done");
    return finish_at_once(order, tree);
  };
  replies = {{calls::add_tasks({{"early"}, {"meet", {"early"}}, {"undo", {"meet"}}})},
             {calls::on_task("drop_task", "undo")}};
  start_with(goal(), {"has meet:done"});
  EXPECT_EQ(task("early").state, TaskState::done);
  EXPECT_EQ(task("undo").state, TaskState::dropped);
  EXPECT_TRUE(branch().contains("meet:done"));
  EXPECT_EQ(status().checks.at(0).state, CheckState::green);
}

TEST_F(Ratchet, ARunIsNotDoneWhileAGoalFails) {
  start_with(each({"a"}), {"has other:done"});
  EXPECT_EQ(task("a").state, TaskState::done);
  EXPECT_EQ(status().state, RunState::incomplete);
  EXPECT_THAT(status().reason, HasSubstr("`has other:done` still fails"));
}

TEST_F(Ratchet, ALoopLandsEachIterationAndItsClaimCountsOnceTheGoalsPass) {
  agent = [](const TaskOrder& order, Tree& tree) {
    tree[fmt::format("step:{}", order.iteration)] = "yes";
    return Ending::claimed;
  };
  start_with(loop(), {"has step:3"});
  EXPECT_EQ(status().state, RunState::done);
  EXPECT_EQ(task("main").iterations, 3);
  EXPECT_EQ(git[git[status().head].parent].tree.size(), 2);
}

TEST_F(Ratchet, ATimeoutOnTheBaseStopsTheRunBeforeAnySpending) {
  start_with(goal(), {"build", "hang"});
  EXPECT_EQ(status().cause, StopCause::settings);
  EXPECT_THAT(status().reason, HasSubstr("--check-timeout"));
  EXPECT_EQ(granted.size(), 1);
}

TEST_F(Ratchet, AMissingProgramStopsTheRunBeforeAnySpending) {
  start_with(loop(), {"nosuch"});
  EXPECT_EQ(status().cause, StopCause::settings);
  EXPECT_THAT(status().reason, HasSubstr("`nosuch`, which is not installed"));
  EXPECT_EQ(granted.size(), 1);
}

TEST_F(Ratchet, WorkIsVerifiedOnlyIfACheckFailedWithoutIt) {
  replies = {{calls::add_tasks({{"meets"},
                                {"own", {"meets"}, "has own:done"},
                                {"easy", {"meets"}, "true"},
                                {"bare", {"meets"}}})}};
  start_with(goal(), {"build", "has meets:done"});
  ASSERT_EQ(status().state, RunState::done);
  EXPECT_TRUE(task("meets").verified);
  EXPECT_TRUE(task("own").verified);
  EXPECT_FALSE(task("easy").verified);
  EXPECT_FALSE(task("bare").verified);
}

TEST_F(Ratchet, ResumeRunsTheGoalsAgainBeforeAnyTask) {
  fails_anyway = [](const std::string&, const Command&) { return true; };
  start_with(loop(), {"has main:done"});
  ASSERT_EQ(status().state, RunState::incomplete);
  const auto iterations = task("main").iterations;

  fails_anyway = nullptr;
  held_up = [](const Lease& lease) { return lease.gate(); };
  resume();
  EXPECT_EQ(task("main").iterations, iterations);
  held_up = nullptr;
  settle();
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Ratchet, AGoalThatTimesOutOnResumeStaysAGoal) {
  start_with(each({"a"}), {"has other:done"});
  held_up = [](const Lease& lease) { return lease.gate(); };
  resume();
  ASSERT_EQ(open.size(), 1);
  report(open.front(), Gated{{{.timed_out = true}}});
  EXPECT_EQ(status().state, RunState::incomplete);
}

TEST_F(Ratchet, AnInterruptionDuringTheBaselineDoesNotLeaveWorkUnverified) {
  held_up = is_task;
  auto spec = each({"a"});
  spec.task_check = "has {file}:done";
  start(spec);
  report(open.front(), Iteration{Ending::interrupted, spec.base, true});
  held_up = nullptr;
  settle();
  EXPECT_TRUE(task("a").verified);
}

}  // namespace
}  // namespace afresh::simulation
