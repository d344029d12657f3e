#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

class MergeQueue : public StoryTest {
 protected:
  MergeQueue() { join("w", 300); }

  RunSpec built(const std::vector<std::string>& files) {
    auto spec = each(files);
    spec.checks = {"build"};
    return spec;
  }
};

TEST_F(MergeQueue, BisectionLandsExactlyTheInnocent) {
  const std::set<std::string> culprits{"f040", "f150", "f277"};
  agent = [&](const TaskOrder& order, Tree& tree) {
    tree[order.file + ":1"] = culprits.contains(order.file) ? "bug" : "new";
    return Ending::claimed;
  };
  auto spec = built(names("f", 300));
  spec.exec = "codemod";
  spec.settings.model.reset();
  start(spec);
  for (const auto& view : status().tasks) {
    const bool guilty = culprits.contains(view.title);
    EXPECT_EQ(view.state, guilty ? TaskState::failed : TaskState::done) << view.title;
    EXPECT_EQ(branch().at(view.title + ":1"), guilty ? "old" : "new") << view.title;
  }
  // The base, the first task and the last batch; and for each culprit a red batch, nine halvings,
  // the green prefix and three reds.
  EXPECT_LE(status().gate_runs, 3 + 3 * (1 + 9 + 1 + 3));
  EXPECT_FALSE(status().checks.at(0).flaky);
  RecordProperty("gate_runs", static_cast<int>(status().gate_runs));
}

TEST_F(MergeQueue, TwoGreenChangesThatBreakTogetherDoNotBothLand) {
  agent = [](const TaskOrder& order, Tree& tree) {
    tree[order.file + ":1"] = order.file;
    return Ending::claimed;
  };
  start(built({"call", "rename"}));
  EXPECT_EQ(task("call").state, TaskState::done);
  EXPECT_EQ(task("rename").state, TaskState::failed);
  EXPECT_THAT(task("rename").failure, HasSubstr("`build` failed"));
  EXPECT_EQ(git[task("rename").unlanded].tree.at("call:1"), "call");
}

TEST_F(MergeQueue, AConflictGoesBackWithBothIntentsAndMarkersAreRefused) {
  std::string told;
  agent = [&](const TaskOrder& order, Tree& tree) {
    if (order.iteration == 2) told = order.failure;
    if (order.iteration != 2) tree["shared:1"] = order.file;
    return Ending::claimed;
  };
  start(built({"a", "b"}));
  EXPECT_THAT(told, HasSubstr("Task f1 landed first"));
  EXPECT_EQ(task("b").iterations, 3);
  EXPECT_EQ(branch().at("shared:1"), "b");
}

TEST_F(MergeQueue, AChangeToAProtectedPathIsRefusedByName) {
  agent = [](const TaskOrder&, Tree& tree) {
    tree["afresh.toml:1"] = "no limits";
    return Ending::claimed;
  };
  start(built({"a"}));
  EXPECT_THAT(task("a").failure, HasSubstr("protected path: afresh.toml"));
  EXPECT_FALSE(branch().contains("afresh.toml:1"));
}

TEST_F(MergeQueue, AFlakyCheckBlamesNoTaskAndIsReported) {
  unsigned runs = 0;
  fails_anyway = [&](const std::string&, const Command&) { return ++runs % 5 == 3; };
  start(built(names("f", 40)));
  EXPECT_EQ(status().state, RunState::done);
  for (const auto& view : status().tasks) EXPECT_EQ(view.iterations, 1) << view.title;
  EXPECT_EQ(status().checks.at(0), (CheckView{"build", CheckState::green, true}));
}

TEST_F(MergeQueue, AFailedBranchMoveLeavesTheTaskNotDoneAndResumeFinishesIt) {
  git_fails = [](const GitJob& job) { return std::holds_alternative<MoveBranch>(job.work); };
  start(built({"a"}));
  EXPECT_EQ(status().cause, StopCause::machine);
  EXPECT_EQ(task("a").state, TaskState::queued);
  const auto leases = granted.size();

  git_fails = nullptr;
  restart_orchestrator();
  resume();
  EXPECT_EQ(status().state, RunState::done);
  EXPECT_TRUE(branch().contains("a:done"));
  EXPECT_EQ(granted.size(), leases);
}

}  // namespace
}  // namespace afresh::simulation
