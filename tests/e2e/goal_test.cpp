// `afresh run GOAL`: the scheduler agent plans, and workers carry the plan out.

#include <algorithm>

#include "tests/e2e/story.h"

namespace afresh {
namespace {

using Goal = Story;

ScriptedCall add_tasks(const std::string& list) {
  return {"add_tasks", R"({"tasks":[)" + list + "]}"};
}

ScriptedReply goal_met() {
  return {.calls = {call::finish("done", "The goal is met.")}};
}

bool is_schedulers(const ModelRequest& request) {
  return request.offers("add_tasks");
}

// The scheduler takes these turns. A worker runs what follows "run: " in its brief.
ModelScript planning(std::vector<ScriptedReply> turns) {
  return [scheduler = in_order(std::move(turns))](const ModelRequest& request) -> ScriptedReply {
    if (is_schedulers(request)) return scheduler(request);
    const auto& task = request.messages.at(1).text;
    const auto at = task.find("run: ");
    if (at == std::string::npos) return {.calls = {call::finish("blocked", "The brief is vague.")}};
    if (request.step() == 0)
      return {.calls = {call::bash(task.substr(at + 5, task.find('\n', at) - at - 5))}};
    return {.calls = {call::finish("done", "It printed " + request.last_text())}};
  };
}

Words digests(const ScriptedModel& model) {
  Words texts;
  for (const auto& request : model.requests()) {
    if (is_schedulers(request)) texts.push_back(request.last_text());
  }
  return texts;
}

TEST_F(Goal, ATaskStartsFromTheWorkAndTheSummaryOfThoseThatItWaitsFor) {
  const ScriptedModel model(planning({{.calls = {add_tasks(R"(
      {"id":"make","title":"Make it","brief":"run: echo new > a.txt; echo $((6 * 7))-ready"},
      {"id":"copy","title":"Copy it","brief":"run: cp a.txt b.txt","after":["make"]})")}},
                                      goal_met()}));
  const auto outcome =
      afresh(Words{"run", "Renew b.txt", "--check", "grep -q new b.txt"} + using_model(model));

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(file_at("afresh/r1", "b.txt"), "new");
  EXPECT_EQ(landed_tasks(), (Words{"copy", "make"}));
  EXPECT_TRUE(std::ranges::any_of(model.requests(), [](const ModelRequest& request) {
    return request.mentions("cp a.txt b.txt") && request.mentions("42-ready");
  }));
  EXPECT_TRUE(outcome.json().task("copy").verified);
  EXPECT_EQ(digests(model).size(), 2);
  EXPECT_EQ(model.refusals(), Words{});
}

TEST_F(Goal, AResearchTaskAnswersAndChangesNothing) {
  const ScriptedModel model(planning({{.calls = {add_tasks(R"(
      {"id":"look","title":"Look","brief":"run: rm b.txt; echo $(cat a.txt)-it-is","research":true})")}},
                                      goal_met()}));
  const auto outcome = afresh(Words{"run", "What does a.txt say?"} + using_model(model));

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(holds(digests(model).at(1), "old-it-is"));
  EXPECT_EQ(outcome.json().head, base);
  EXPECT_TRUE(holds(outcome.errors, "Answers (1)\n  [look] Look\n"));
}

TEST_F(Goal, StuckTasksAreRewordedReplacedOrDropped) {
  const ScriptedModel model(planning(
      {{.calls = {add_tasks(R"({"id":"first","title":"First","brief":"Do something"})")}},
       {.calls = {{"retry_task", R"({"id":"first","brief":"run: echo new > a.txt"})"}}},
       {.calls = {add_tasks(
            R"({"id":"hopeless","title":"No","brief":"run: echo x > c.txt","check":"false"})")}},
       {.calls = {{"drop_task", R"({"id":"hopeless","reason":"Its check is wrong."})"},
                  add_tasks(R"({"id":"instead","title":"Yes","brief":"run: echo new > c.txt"})")}},
       goal_met()}));
  const auto outcome = afresh(Words{"run", "Renew", "--max-iterations", "1"} + using_model(model));

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(holds(digests(model).at(1), "The brief is vague."));
  EXPECT_TRUE(holds(digests(model).at(3), "`false` failed"));
  EXPECT_EQ(landed_tasks(), (Words{"first", "instead"}));
  const auto dropped = outcome.json().task("hopeless");
  EXPECT_EQ(dropped.state, "dropped");
  EXPECT_EQ(file_at(dropped.ref, "c.txt"), "x");
}

TEST_F(Goal, ATaskThatCanNeverPassSkipsItsDependentsAndTheRestGoOn) {
  const ScriptedModel model(planning({{.calls = {add_tasks(R"(
      {"id":"never","title":"N","brief":"run: echo x >> a.txt","check":"false"},
      {"id":"after","title":"A","brief":"run: echo new > b.txt","after":["never"]},
      {"id":"apart","title":"P","brief":"run: echo new > c.txt"})")}},
                                      {.calls = {call::finish("blocked", "Mend the check.")}}}));
  const auto outcome = afresh(Words{"run", "Renew", "--max-iterations", "2"} + using_model(model));

  ASSERT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.json().task("never").iterations, 2);
  EXPECT_EQ(outcome.json().task("after").state, "skipped");
  EXPECT_EQ(landed_tasks(), Words{"apart"});
  EXPECT_TRUE(holds(outcome.errors, "Mend the check."));
}

TEST_F(Goal, AddEachMakesATaskOfEveryMatch) {
  const ScriptedModel model(
      planning({{.calls = {{"add_each", R"({"glob":"*.txt","brief":"run: echo new > {file}",
                                   "check":"grep -q new {file}"})"}}},
                goal_met()}));
  const auto outcome = afresh(Words{"run", "Renew them all"} + using_model(model));

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(landed_tasks(), (Words{"f1", "f2", "f3"}));
  EXPECT_TRUE(outcome.json().task("c.txt").verified);
  EXPECT_EQ(digests(model).size(), 2);
}

TEST_F(Goal, ANewProjectGrowsFromAnEmptyRepositoryAndGainsChecks) {
  const ScratchRepository empty;
  user.directory = empty.path();
  const ScriptedModel model(planning(
      {{.calls = {add_tasks(
            R"({"id":"tests","title":"T","brief":"run: echo true > test.sh; chmod +x test.sh"})")}},
       {.calls = {{"add_check", R"({"command":"test -f README"})"}}},
       goal_met(),
       {.calls = {add_tasks(R"({"id":"readme","title":"R","brief":"run: echo hi > README"})")}},
       goal_met()}));
  const auto outcome = afresh(Words{"run", "Start", "--check", "./test.sh"} + using_model(model));

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(holds(outcome.errors, "`./test.sh` fails now, so it is a goal"));
  EXPECT_TRUE(holds(digests(model).at(3), "`test -f README` still fails"));
  EXPECT_EQ(empty.git({"ls-tree", "--name-only", "afresh/r1"}), "README\ntest.sh");
  EXPECT_EQ(empty.git({"branch", "--format=%(refname:short)"}), "afresh/r1");
}

TEST_F(Goal, TheSchedulersMistakesGoBackToItAsErrors) {
  const ScriptedModel model(
      planning({{.calls = {{"make_coffee", "{}"}, {"add_tasks", R"({"tasks":)"}}},
                {.calls = {add_tasks(R"({"id":"a","title":"A","brief":"x","after":["ghost"]})"),
                           add_tasks(R"({"id":"a","title":"A","brief":"x","after":["b"]},
                               {"id":"b","title":"B","brief":"x","after":["a"]})")}},
                goal_met()}));
  const auto outcome = afresh(Words{"run", "Renew"} + using_model(model));

  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto seen = digests(model);
  EXPECT_TRUE(holds(seen.at(1), "make_coffee: error"));
  EXPECT_TRUE(holds(seen.at(1), "add_tasks: error"));
  EXPECT_TRUE(holds(seen.at(2), "unknown task 'ghost'"));
  EXPECT_TRUE(holds(seen.at(2), "cycle"));
  EXPECT_TRUE(outcome.json().tasks.empty());
  EXPECT_EQ(model.refusals(), Words{});
}

TEST_F(Goal, WaitingCostsNoModelCall) {
  const ScriptedModel model(
      planning({{.calls = {add_tasks(R"({"id":"quick","title":"Q","brief":"run: echo new > a.txt"},
                               {"id":"slow","title":"S","brief":"run: )" +
                                     hold_at("held") + R"("})"),
                           {"wait", "{}"}}},
                goal_met()}));
  auto run = start(Words{"run", "Renew"} + using_model(model));
  ASSERT_TRUE(run.prints("[quick] done"));
  ASSERT_TRUE(appears(mark("held")));
  EXPECT_EQ(afresh({"status"}).json().task("slow").state, "running");
  EXPECT_EQ(digests(model).size(), 1);

  set_mark("go");
  EXPECT_EQ(run.wait().status, 0);
  EXPECT_EQ(digests(model).size(), 2);
}

}  // namespace
}  // namespace afresh
