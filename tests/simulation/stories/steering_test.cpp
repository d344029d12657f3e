// Steering and review, at the moments that only the core can be held at.

#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

class Steering : public StoryTest {
 protected:
  // What the person is told, be it a refusal.
  std::string act(Act what, const std::string& name = "", const std::string& text = "",
                  std::uint64_t token = 0) {
    const auto reply = handle(Intervene{{"r"}, token, what, name, text});
    const auto* refusal = std::get_if<Refusal>(&reply);
    return refusal ? "refused: " + refusal->message : std::get<Heeded>(reply).message;
  }

  void revert(const std::string& name) {
    ASSERT_THAT(act(Act::revert, name), HasSubstr("will undo"));
    resume();
  }

  void let_all_go_on() {
    held_up = nullptr;
    settle();
  }

  // From here on, `briefs` gets that of each iteration.
  void record_briefs() {
    agent = [this](const TaskOrder& order, Tree& tree) {
      briefs.push_back(order.brief);
      return finish_at_once(order, tree);
    };
  }

  RunSpec with(RunSpec spec, const ReviewRules& rules) {
    join("w", 4);
    spec.settings.review = rules;
    return spec;
  }

  [[nodiscard]] Settings settings_with(const ReviewRules& rules) const {
    auto settings = status().spec.settings;
    settings.review = rules;
    return settings;
  }

  static bool is_review(const Lease& lease) {
    return lease.task() != nullptr && lease.task()->step == Step::review;
  }

  std::vector<std::string> briefs;
};

using Review = Steering;

TEST_F(Steering, AdviceIsSentAgainAfterARestartAndOutlivesTheWorker) {
  record_briefs();
  held_up = is_task;
  start(with(each({"a"}), {}));
  act(Act::advise, "a", "use tabs");
  restart_orchestrator();
  nudged.clear();
  wait(6s);
  ASSERT_EQ(nudged.size(), 1);
  EXPECT_EQ(nudged.front().nudges.front().text, "use tabs");

  kill("w");
  let_all_go_on();
  EXPECT_THAT(briefs, testing::ElementsAre(HasSubstr("use tabs")));
}

TEST_F(Steering, AdviceThatCrossesAClaimCostsOneIterationEvenAtTheLimit) {
  record_briefs();
  held_up = is_task;
  auto spec = with(each({"a"}), {});
  spec.settings.limits.max_iterations = 1;
  start(spec);
  act(Act::advise, "a", "use tabs");
  let_all_go_on();

  EXPECT_THAT(briefs, testing::ElementsAre(Not(HasSubstr("tabs")), HasSubstr("use tabs")));
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Steering, AWorkerOfTheLastReleaseGetsAdviceAndThoughtsInItsNextBrief) {
  record_briefs();
  held_up = is_task;
  join("old", 1, {}, 2);
  start(each({"a", "b"}));
  act(Act::edit_thought, "a", "I will use tabs");
  act(Act::advise, "b", "use spaces");
  let_all_go_on();

  EXPECT_THAT(nudged, testing::IsEmpty());
  EXPECT_THAT(briefs, testing::ElementsAre(Not(HasSubstr("tabs")), HasSubstr("I will use tabs"),
                                           HasSubstr("use spaces")));
}

TEST_F(Steering, ARepeatedRequestChangesNothingEvenAfterARestart) {
  held_up = is_task;
  start(with(loop(), {}));
  const auto first = act(Act::add, "", "more", 7);
  restart_orchestrator();

  EXPECT_EQ(act(Act::add, "", "more", 7), first);
  EXPECT_EQ(status().task_count, 2);
}

TEST_F(Steering, ATaskDroppedDuringItsGateDoesNotLandAndTheRestOfItsBatchDoes) {
  auto spec = with(each({"a", "b", "c"}), {});
  spec.checks = {"build"};
  held_up = [](const Lease& lease) { return lease.gate() && !lease.gate()->parent.empty(); };
  start(spec);
  ASSERT_EQ(task("a").state, TaskState::queued);
  EXPECT_THAT(act(Act::drop, "a"), HasSubstr("is dropped"));
  let_all_go_on();

  EXPECT_FALSE(branch().contains("a:done"));
  EXPECT_TRUE(branch().contains("b:done") && branch().contains("c:done"));
  EXPECT_FALSE(task("a").unlanded.empty());
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Steering, DroppingATaskDropsThoseThatItSplitInto) {
  held_up = is_task;
  start(with(each({"a"}), {}));
  report(open.front(), Iteration{.commit = open.front().task()->start,
                                 .same_as_base = true,
                                 .children = {{.id = {"x"}, .brief = "x"}}});
  EXPECT_THAT(act(Act::drop, "a"), HasSubstr("with 1 child task"));
  let_all_go_on();

  EXPECT_EQ(task("f1.x").state, TaskState::dropped);
  EXPECT_EQ(status().head, status().spec.base);
}

TEST_F(Steering, AGroupIsRevertedOnlyAsAWhole) {
  auto spec = with(each({"a", "b"}), {});
  spec.atomic = true;
  start(spec);

  EXPECT_THAT(act(Act::revert, "a"), HasSubstr("`afresh revert all`"));
  revert("all");
  EXPECT_EQ(branch(), git[spec.base].tree);
}

TEST_F(Steering, RevertingARevertBringsTheChangeBack) {
  start(with(each({"a"}), {}));
  revert("a");
  EXPECT_THAT(act(Act::revert, "a"), HasSubstr("reverted already, by revert-f1"));
  revert("revert-f1");

  EXPECT_TRUE(branch().contains("a:done"));
  EXPECT_TRUE(task("a").reverted_by.empty());
  revert("revert-revert-f1");
  EXPECT_EQ(task("a").reverted_by.text, "revert-f1");
}

TEST_F(Steering, ATaskNeedNotPassTheCheckOfARivalThatHasBeenReverted) {
  agent = [](const TaskOrder& order, Tree& tree) {
    tree["shared:1"] = order.file;
    return finish_at_once(order, tree);
  };
  held_up = [](const Lease& lease) { return is_task(lease) && !lease.task()->failure.empty(); };
  auto spec = with(each({"a", "b"}), {});
  spec.task_check = "has {file}:done";
  start(spec);
  ASSERT_THAT(task("b").failure, HasSubstr("Task f1 landed first"));
  ASSERT_THAT(act(Act::revert, "a"), HasSubstr("will undo"));
  settle();
  let_all_go_on();

  EXPECT_EQ(task("b").state, TaskState::done);
  EXPECT_FALSE(branch().contains("a:done"));
}

TEST_F(Steering, ARevertThatItsAgentTakesBackHasUndoneNothing) {
  auto spec = with(each({"a"}), {});
  spec.checks = {"has a:done"};
  start(spec);
  agent = [](const TaskOrder&, Tree& tree) {
    tree["a:done"] = "yes";
    return Ending::claimed;
  };
  revert("a");

  EXPECT_THAT(log, HasSubstr("done: changed nothing"));
  EXPECT_TRUE(task("a").reverted_by.empty());
}

TEST_F(Steering, ARevertInALoopUndoesItsLatestCommitAlone) {
  agent = [](const TaskOrder& order, Tree& tree) {
    tree[fmt::format("step:{}", order.iteration)] = "new";
    return order.iteration == 2 ? Ending::claimed : Ending::unclaimed;
  };
  start(with(loop(), {}));
  revert("main");

  EXPECT_EQ(branch(), (Tree{{"step:1", "new"}}));
  EXPECT_TRUE(task("main").reverted_by.empty());
}

TEST_F(Review, ARunThatIsReviewedWaitsForAWorkerThatCanReview) {
  join("old", 1, {}, 2);
  auto spec = each({"a"});
  spec.settings.review.agent = true;
  start(spec);
  wait(30s);
  EXPECT_THAT(log, HasSubstr("waiting for a worker of this version"));

  join("new");
  settle();
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Review, WaitingForAPersonUsesNoTimeAndSurvivesARestart) {
  auto spec = with(each({"a"}), {.human = true});
  spec.settings.limits.max_time = 1min;
  start(spec);
  restart_orchestrator();
  wait(5min);
  ASSERT_EQ(status().state, RunState::running);

  act(Act::approve, "a");
  settle();
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Review, ApprovedWorkThatChangesInAConflictIsSeenAgain) {
  agent = [](const TaskOrder& order, Tree& tree) {
    tree["shared:1"] = order.file;
    return Ending::claimed;
  };
  start(with(each({"a", "b"}), {.human = true}));
  act(Act::approve, "a");
  act(Act::approve, "b");
  settle();

  EXPECT_EQ(branch().at("shared:1"), "a");
  EXPECT_TRUE(task("b").awaits_review);
}

TEST_F(Review, ARuleHoldsBackWorkThatGitIsStackingJustThen) {
  held_up = is_task;
  start(with(each({"a"}), {}));
  answer(open.front());
  ASSERT_EQ(task("a").state, TaskState::queued);
  resume(settings_with({.human = true}));

  EXPECT_TRUE(task("a").awaits_review);
  EXPECT_EQ(status().head, status().spec.base);
}

TEST_F(Review, APersonSeesAGroupOnceAndAsAWhole) {
  auto spec = with(each({"a", "b"}), {.human = true});
  spec.atomic = true;
  start(spec);

  EXPECT_THAT(act(Act::approve, "a"), HasSubstr("waits for its group"));
  act(Act::approve, "all");
  settle();
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Review, ALoopThatHasClaimedTakesARejectionAndNoAdvice) {
  start(with(loop(), {.human = true}));

  EXPECT_THAT(act(Act::advise, "main", "use tabs"), HasSubstr("`afresh reject main TEXT`"));
}

TEST_F(Review, AReviewerWithNoVerdictLandsNothing) {
  reviewer = [](const TaskOrder&) { return Ruling{Verdict::none, "It ran out of steps."}; };
  start(with(each({"a"}), {.agent = true}));

  EXPECT_EQ(status().state, RunState::incomplete);
  EXPECT_THAT(task("a").failure, HasSubstr("It ran out of steps."));
  EXPECT_EQ(status().head, status().spec.base);
}

TEST_F(Review, TheJudgeIsNotAskedTwiceAboutOneResult) {
  unsigned rulings = 0;
  reviewer = [&](const TaskOrder&) {
    return Ruling{++rulings == 1 ? Verdict::rejected : Verdict::accepted, "no docs"};
  };
  replies = {{calls::add_tasks({{"a"}})}};
  start(with(goal(), {.judge = "it has docs"}));

  EXPECT_EQ(rulings, 1);
  EXPECT_EQ(status().state, RunState::incomplete);
  EXPECT_THAT(requests.back().digest, HasSubstr("no docs"));
}

TEST_F(Review, DroppingTheWorkThatAJudgeAskedForDoesNotMakeTheRunDone) {
  reviewer = [](const TaskOrder&) { return Ruling{Verdict::rejected, "no docs"}; };
  held_up = [](const Lease& lease) {
    return lease.task() != nullptr && lease.task()->failure.starts_with("The judge says no");
  };
  start(with(loop(), {.judge = "it has docs"}));
  ASSERT_THAT(act(Act::drop, "main"), HasSubstr("is dropped"));
  let_all_go_on();

  EXPECT_EQ(status().state, RunState::incomplete);
}

TEST_F(Review, TheJudgesYesDoesNotOutweighACheckThatFails) {
  replies = {{calls::finish(), calls::add_check("has never:1")}, {calls::finish("blocked")}};
  held_up = is_review;
  start(with(goal(), {.judge = "it has docs"}));
  let_all_go_on();

  EXPECT_EQ(status().state, RunState::incomplete);
}

TEST_F(Review, ARulingOnAnOldCriterionDoesNotCount) {
  std::vector<std::string> asked;
  reviewer = [&](const TaskOrder& order) {
    asked.push_back(order.review.criterion);
    return Ruling{Verdict::accepted};
  };
  held_up = is_review;
  start(with(each({"a"}), {.judge = "old"}));
  resume(settings_with({.judge = "new"}));
  let_all_go_on();

  EXPECT_THAT(asked, testing::ElementsAre("old", "new"));
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Review, TheJudgeIsToldWhichFilesTheJobWasFor) {
  reviewer = [&](const TaskOrder& order) {
    briefs.push_back(order.brief);
    return Ruling{Verdict::accepted};
  };
  start(with(each({"a"}), {.judge = "it has docs"}));

  EXPECT_THAT(briefs, testing::ElementsAre("For each item of *: do it"));
}

TEST_F(Review, TheMetricsCountAGroupThatWaitsAndItsTasksAsQueued) {
  auto spec = with(each({"a", "b"}), {.human = true});
  spec.atomic = true;
  start(spec);

  EXPECT_THAT(metrics(), HasSubstr("\nafresh_tasks{state=\"queued\"} 3\n"));
}

}  // namespace
}  // namespace afresh::simulation
