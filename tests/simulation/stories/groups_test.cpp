#include <random>

#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

using testing::ElementsAre;

ToolCall call(const std::string& tool, const std::string& arguments) {
  return {"", tool, arguments};
}

class Groups : public StoryTest {
 protected:
  Groups() { join("w", 4); }

  // A repository in which each of these lines is an error.
  RunSpec with_errors(const std::vector<std::string>& lines) {
    auto spec = each({});
    Tree tree;
    for (const auto& line : lines) tree[line] = "error";
    spec.base = git.add({std::move(tree)});
    spec.globs.clear();
    spec.source.errors = "compile";
    return spec;
  }

  // One error at a time, as a compiler that stops at the first would have it.
  static Ending mend_first_error(const TaskOrder& order, Tree& tree) {
    const auto error = std::ranges::find_if(tree, [&](const auto& line) {
      return line.first.starts_with(order.file + ":") && line.second == "error";
    });
    if (error != tree.end()) error->second = "mended";
    return Ending::claimed;
  }

  [[nodiscard]] std::vector<std::string> landed_tasks() const {
    std::vector<std::string> ids;
    for (auto commit = git.branch({"r"}); commit != status().spec.base;
         commit = git[commit].parent) {
      ids.insert(ids.begin(), git[commit].task.text);
    }
    return ids;
  }

  [[nodiscard]] auto count(std::string_view text) const {
    return std::ranges::count_if(branch(), [&](const auto& line) { return line.second == text; });
  }
};

TEST_F(Groups, AChangeThatIsBrokenUntilItIsWholeLandsOnceAfterOneGateRun) {
  auto spec = each(names("f", 30));
  spec.atomic = true;
  spec.checks = {"build"};
  agent = [](const TaskOrder& order, Tree& tree) {
    tree[order.file + ":1"] = "new";
    return Ending::claimed;
  };
  start(spec);

  EXPECT_EQ(status().state, RunState::done);
  EXPECT_THAT(landed_tasks(), ElementsAre("all"));
  EXPECT_EQ(count("new"), 30);
  EXPECT_EQ(status().gate_runs, 2);
  EXPECT_EQ(task("f007").state, TaskState::done);
  EXPECT_EQ(task("f007").landed, status().head);
  EXPECT_TRUE(task("f007").unlanded.empty());
}

TEST_F(Groups, OneFailedTaskKeepsTheWholeOutUntilItIsRetried) {
  auto spec = each({"a", "b", "c"});
  spec.atomic = true;
  agent = [](const TaskOrder& order, Tree& tree) {
    return order.file == "b" ? Ending::blocked : finish_at_once(order, tree);
  };
  start(spec);

  EXPECT_EQ(status().state, RunState::incomplete);
  EXPECT_EQ(status().head, spec.base);
  EXPECT_EQ(task("all").state, TaskState::skipped);
  EXPECT_TRUE(git[task("all").unlanded].tree.contains("a:done"));

  agent = finish_at_once;
  resume();
  EXPECT_EQ(status().state, RunState::done);
  EXPECT_EQ(count("yes"), 3);
  EXPECT_EQ(task("a").iterations, 1);
}

TEST_F(Groups, TheGroupsOwnLoopMendsWhatTheGateFinds) {
  auto spec = each({"a", "b"});
  spec.atomic = true;
  spec.checks = {"build"};
  std::string told;
  agent = [&](const TaskOrder& order, Tree& tree) {
    if (order.file.empty()) told = order.brief + order.failure;
    tree[order.file.empty() ? "b:1" : order.file + ":1"] = order.file == "b" ? "bug" : "new";
    return Ending::claimed;
  };
  start(spec);

  EXPECT_EQ(status().state, RunState::done);
  EXPECT_EQ(count("new"), 2);
  EXPECT_THAT(told, HasSubstr("do it"));
  EXPECT_THAT(told, HasSubstr("`build` failed"));
}

TEST_F(Groups, MembersThatClashAreReconciledBeforeTheGate) {
  auto spec = each({"a", "b"});
  spec.atomic = true;
  agent = [](const TaskOrder& order, Tree& tree) {
    auto& line = tree["shared:1"];
    line = line == conflict_marker ? "both" : order.file;
    return Ending::claimed;
  };
  start(spec);

  EXPECT_EQ(status().state, RunState::done);
  EXPECT_EQ(branch().at("shared:1"), "both");
}

TEST_F(Groups, TheSchedulerChangesAHeaderMendsItsCallersInWavesAndLandsOnce) {
  agent = [](const TaskOrder& order, Tree& tree) {
    if (order.id.text == "docs")
      return tree.at("c000:1") == "mended" ? finish_at_once(order, tree) : Ending::blocked;
    if (order.id.text != "header") return mend_first_error(order, tree);
    for (const auto& caller : names("c", 150)) tree[caller + ":1"] = "error";
    tree["c042:2"] = "error";
    return Ending::claimed;
  };
  replies = {
      {call("add_tasks", R"({"tasks": [{"id": "header", "brief": "change it", "group": "sig"},
                                              {"id": "docs", "brief": "say so", "after": ["header"]}]})"),
       call(
           "add_each",
           R"({"errors": "compile", "brief": "mend {file}", "after": ["header"], "group": "sig"})")}};
  start(goal());

  EXPECT_EQ(status().state, RunState::done) << log;
  EXPECT_THAT(landed_tasks(), ElementsAre("sig", "docs"));
  EXPECT_EQ(count("mended"), 151);
  EXPECT_THAT(log, HasSubstr("wave 2: `compile` gives 1 error in 1 file"));
  EXPECT_EQ(requests.size(), 2);
}

TEST_F(Groups, ACycleThroughAGroupIsRefusedWhole) {
  replies = {{call("add_tasks", R"({"tasks": [{"id": "a", "brief": "x", "group": "g"},
                                              {"id": "b", "brief": "x", "after": ["a"]},
                                              {"id": "c", "brief": "x", "after": ["b"], "group": "g"}]})")}};
  start(goal());

  EXPECT_THAT(requests.at(1).digest, HasSubstr("forms a cycle (a group counts as one task)"));
  EXPECT_EQ(status().task_count, 0);
}

TEST_F(Groups, TheSchedulerCannotFinishOverAStrandedGroupButCanDropIt) {
  agent = [](const TaskOrder& order, Tree& tree) {
    return order.id.text == "b" ? Ending::blocked : finish_at_once(order, tree);
  };
  replies = {{call("add_tasks", R"({"tasks": [{"id": "a", "brief": "x", "group": "g"},
                                              {"id": "b", "brief": "x", "group": "g", "after": ["a"]}]})")},
             {calls::finish()},
             {calls::on_task("drop_task", "g")}};
  start(goal());

  EXPECT_EQ(status().state, RunState::done);
  EXPECT_EQ(status().head, status().spec.base);
  EXPECT_EQ(task("a").state, TaskState::dropped);
  EXPECT_FALSE(task("a").unlanded.empty());
}

TEST_F(Groups, ADroppedTaskCannotRejoinAGroupThatWentOnWithoutIt) {
  agent = [](const TaskOrder& order, Tree& tree) {
    const bool blocked = order.id.text == "b" && order.iteration == 1;
    return blocked ? Ending::blocked : finish_at_once(order, tree);
  };
  replies = {{call("add_tasks", R"({"tasks": [{"id": "a", "brief": "x", "group": "g"},
                                              {"id": "b", "brief": "x", "group": "g"}]})")},
             {calls::on_task("drop_task", "b")},
             {calls::on_task("retry_task", "b")}};
  start(goal());

  EXPECT_THAT(requests.back().digest, HasSubstr("its group g has gone on without it"));
  EXPECT_THAT(landed_tasks(), ElementsAre("g"));
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Groups, AGroupsAgentReadsTheBriefOfARetry) {
  agent = [](const TaskOrder& order, Tree& tree) {
    const bool is_group = order.id.text == "g";
    if (is_group && !order.brief.ends_with("another way")) return Ending::blocked;
    tree["a:1"] = is_group ? "new" : "bug";
    return Ending::claimed;
  };
  replies = {{call("add_tasks", R"({"tasks": [{"id": "a", "brief": "x", "group": "g"}]})")},
             {call("retry_task", R"({"id": "g", "brief": "another way"})")}};
  auto spec = goal();
  spec.checks = {"build"};
  start(spec);

  EXPECT_EQ(status().state, RunState::done) << log;
  EXPECT_EQ(count("new"), 1);
}

using Waves = Groups;

TEST_F(Waves, GoOnUntilTheCommandPassesAndVerifyWhatTheyMended) {
  agent = mend_first_error;
  start(with_errors({"a:1", "a:2", "a:3", "b:1"}));

  EXPECT_EQ(status().state, RunState::done);
  EXPECT_EQ(status().task_count, 4);
  EXPECT_EQ(count("error"), 0);
  EXPECT_TRUE(task("b").verified);
}

TEST_F(Waves, GoOnWhileMendingOneFileUncoversTheNext) {
  agent = [](const TaskOrder& order, Tree& tree) {
    if (order.file < "f") tree[fmt::format("{:c}:1", order.file[0] + 1)] = "error";
    return mend_first_error(order, tree);
  };
  start(with_errors({"a:1"}));

  EXPECT_EQ(status().state, RunState::done);
  EXPECT_EQ(status().task_count, 6);
}

TEST_F(Waves, StopWhenErrorsOnlyMoveBackAndForth) {
  agent = [](const TaskOrder& order, Tree& tree) {
    tree[order.file == "a" ? "b:1" : "a:1"] = "error";
    return mend_first_error(order, tree);
  };
  start(with_errors({"a:1"}));

  EXPECT_EQ(status().state, RunState::incomplete);
  EXPECT_THAT(status().reason, HasSubstr("2 waves in a row did not help"));
  EXPECT_LE(status().task_count, 5);
}

TEST_F(Waves, AClaimThatChangesNothingIsNotDoneAndResumeTriesAgain) {
  agent = [](const TaskOrder&, Tree&) { return Ending::claimed; };
  start(with_errors({"a:1"}));

  EXPECT_EQ(status().state, RunState::incomplete);
  EXPECT_THAT(status().reason, HasSubstr("still gives 1 error in a"));
  EXPECT_EQ(status().task_count, 1);

  agent = mend_first_error;
  resume();
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Waves, AFailedTaskWhoseFileOthersHaveMendedIsDropped) {
  agent = [](const TaskOrder& order, Tree& tree) {
    if (order.file == "b") return Ending::blocked;
    tree["a:1"] = tree["b:1"] = "mended";
    return Ending::claimed;
  };
  auto spec = with_errors({"a:1", "b:1"});
  spec.atomic = true;
  start(spec);

  EXPECT_EQ(status().state, RunState::done) << log;
  EXPECT_EQ(task("b").state, TaskState::dropped);
  EXPECT_THAT(landed_tasks(), ElementsAre("all"));
}

// The orchestrator restarts and the worker dies at random, with leases and git jobs under way.
class ShakenWaves : public Groups, public testing::WithParamInterface<unsigned> {};

TEST_P(ShakenWaves, StillLandEveryMendOnceAndAsOne) {
  std::mt19937 random(GetParam());
  auto spec = with_errors({"a:1", "a:2", "b:1", "c:1", "c:2", "c:3", "d:1", "e:1"});
  spec.atomic = true;
  spec.checks = {"build"};
  agent = mend_first_error;
  held_up = [&](const Lease&) { return random() % 2 == 0; };
  git_fails = [&](const GitJob&) { return random() % 8 == 0; };
  start(spec);
  for (int turn = 0; turn < 1000 && status().state != RunState::done; ++turn) {
    if (random() % 2 == 0) restart_orchestrator();
    if (random() % 16 == 0) kill("w");
    wait(1s);
    if (status().state != RunState::running) resume();
  }

  EXPECT_EQ(status().state, RunState::done) << log;
  EXPECT_THAT(landed_tasks(), ElementsAre("all"));
  EXPECT_EQ(count("mended"), 8);
}

INSTANTIATE_TEST_SUITE_P(Seeds, ShakenWaves, testing::Range(0U, 20U));

}  // namespace

}  // namespace afresh::simulation
