#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

class TaskLife : public StoryTest {
 protected:
  TaskLife() { join("w", 4); }
};

TEST_F(TaskLife, ATaskStartsFromTheWorkAndSummaryOfThoseItWaitsFor) {
  replies = {{calls::add_tasks({{"b", {"a"}}, {"a"}})}};
  start(goal());
  const auto b = std::ranges::find_if(
      granted, [](const Lease& lease) { return lease.task() && lease.task()->id.text == "b"; });
  ASSERT_NE(b, granted.end());
  EXPECT_TRUE(git[b->task()->start].tree.contains("a:done"));
  EXPECT_EQ(b->task()->handovers.at(0).summary, "worked on a");
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(TaskLife, AFailureSkipsWhatWaitsForItAndResumeRevivesThem) {
  agent = [](const TaskOrder& order, Tree& tree) {
    return order.id.text == "a" ? Ending::unclaimed : finish_at_once(order, tree);
  };
  replies = {{calls::add_tasks({{"a"}, {"b", {"a"}}, {"c", {"b"}}, {"free"}})},
             {calls::wait()},
             {calls::finish("blocked")}};
  start(goal());
  EXPECT_EQ(status().state, RunState::incomplete);
  EXPECT_EQ(task("a").state, TaskState::failed);
  EXPECT_EQ(task("c").state, TaskState::skipped);
  EXPECT_EQ(task("free").state, TaskState::done);

  agent = finish_at_once;
  resume();
  EXPECT_EQ(task("c").state, TaskState::done);
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(TaskLife, TheSchedulersRetryRevivesWhatWasSkipped) {
  agent = [](const TaskOrder& order, Tree& tree) {
    return order.brief == "do a" ? Ending::blocked : finish_at_once(order, tree);
  };
  replies = {{calls::add_tasks({{"a"}, {"b", {"a"}}})},
             {{"", "retry_task", R"({"id": "a", "brief": "another way"})"}}};
  start(goal());
  EXPECT_THAT(requests.at(1).digest, HasSubstr("b (skipped)"));
  EXPECT_EQ(task("b").state, TaskState::done);
}

TEST_F(TaskLife, AClaimThatFailsItsCheckGetsAFreshIterationWithTheFailure) {
  std::string told;
  agent = [&](const TaskOrder& order, Tree& tree) {
    told = order.failure;
    return order.iteration == 1 ? Ending::claimed : finish_at_once(order, tree);
  };
  auto spec = each({"a"});
  spec.task_check = "has {file}:done";
  start(spec);
  EXPECT_THAT(told, HasSubstr("`has a:done` failed"));
  EXPECT_EQ(task("a").iterations, 2);
  EXPECT_EQ(task("a").state, TaskState::done);
}

TEST_F(TaskLife, ThreeIterationsThatChangeNeitherTreeNorFailureEndIt) {
  agent = do_nothing;
  start(each({"a"}));
  EXPECT_EQ(task("a").state, TaskState::failed);
  EXPECT_EQ(task("a").iterations, 3);
  EXPECT_THAT(task("a").failure, HasSubstr("no progress"));
}

TEST_F(TaskLife, SlowRealProgressIsNoStall) {
  agent = [](const TaskOrder& order, Tree& tree) {
    if (order.iteration == 20) return finish_at_once(order, tree);
    if (order.iteration % 3 == 0) tree["a:1"] = std::to_string(order.iteration);
    return Ending::unclaimed;
  };
  start(each({"a"}));
  EXPECT_EQ(task("a").state, TaskState::done);
}

TEST_F(TaskLife, AFailureThatKeepsChangingIsNoStallUnlessOnlyItsNumbersDo) {
  held_up = is_task;
  start(each({"a"}));
  const auto fail_with = [&](const std::string& failure) {
    auto& lease = open.front();
    report(lease,
           Iteration{.commit = lease.task()->start, .same_as_base = true, .failure = failure});
  };
  for (const auto* failure : {"one", "two", "three", "four", "took 1 s"}) fail_with(failure);
  ASSERT_EQ(task("a").state, TaskState::running);
  for (const auto* failure : {"took 2 s", "took 31 s", "took 4 s"}) fail_with(failure);
  EXPECT_EQ(task("a").state, TaskState::failed);
}

TEST_F(TaskLife, ItEndsAtItsIterationLimitWithItsWorkKept) {
  agent = [](const TaskOrder& order, Tree& tree) {
    tree["a:1"] = std::to_string(order.iteration);
    return Ending::unclaimed;
  };
  auto spec = each({"a"});
  spec.settings.limits.max_iterations = 5;
  start(spec);
  EXPECT_EQ(task("a").state, TaskState::failed);
  EXPECT_EQ(git[task("a").unlanded].tree.at("a:1"), "5");
  EXPECT_EQ(status().state, RunState::incomplete);
}

TEST_F(TaskLife, AnInterruptionUsesUpNoIteration) {
  unsigned interruptions = 5;
  agent = [&](const TaskOrder& order, Tree& tree) {
    return interruptions-- > 0 ? Ending::interrupted : finish_at_once(order, tree);
  };
  auto spec = each({"a"});
  spec.settings.limits.max_iterations = 1;
  start(spec);
  EXPECT_EQ(task("a").state, TaskState::done);
}

TEST_F(TaskLife, AGlobThatMatchesNothingIsNeverDone) {
  auto spec = each({"a"});
  spec.globs = {"b*"};
  start(spec);
  resume();
  EXPECT_EQ(status().state, RunState::stopped);
  EXPECT_THAT(status().reason, HasSubstr("no tracked file matches b*"));
}

TEST_F(TaskLife, ProgressBeforeAnInterruptionIsNoStall) {
  unsigned turn = 0;
  agent = [&](const TaskOrder& order, Tree& tree) {
    if (++turn == 12) return finish_at_once(order, tree);
    if (turn % 2 == 0) return Ending::unclaimed;
    tree["a:1"] = std::to_string(turn);
    return Ending::interrupted;
  };
  start(each({"a"}));
  EXPECT_EQ(task("a").state, TaskState::done);
}

TEST_F(TaskLife, ATaskWaitsForTheLastOfSeveralThroughAFailureAndARestart) {
  agent = [](const TaskOrder& order, Tree& tree) {
    const bool blocked = order.id.text == "b" && order.iteration == 1;
    return blocked ? Ending::blocked : finish_at_once(order, tree);
  };
  replies = {{calls::add_tasks({{"last", {"a", "b", "c"}}, {"a"}, {"b"}, {"c"}})}, {calls::wait()}};
  held_up = [](const Lease& lease) { return is_task(lease) && lease.task()->id.text == "c"; };
  start(goal());
  EXPECT_EQ(task("last").state, TaskState::skipped);

  restart_orchestrator();
  handle(Intervene{{"r"}, 0, Act::answer, "b", "go on"});
  wait(1s);
  EXPECT_EQ(task("b").state, TaskState::done);
  EXPECT_EQ(task("last").state, TaskState::waiting);

  held_up = {};
  settle();
  EXPECT_EQ(task("last").state, TaskState::done);
}

}  // namespace
}  // namespace afresh::simulation
