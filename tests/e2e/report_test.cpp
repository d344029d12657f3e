// What a run tells: its JSON, its closing report, its commits and its journal.

#include "tests/e2e/story.h"

namespace afresh {
namespace {

using Reporting = Story;

TEST_F(Reporting, TheJsonOfARunIsThatOfItsStatus) {
  auto reply = run_and_claim("echo new > a.txt", "Renewed it.");
  reply.usage = {1000, 100};
  const ScriptedModel model(by_step({reply}));
  const auto outcome =
      afresh(Words{"loop", "Renew a.txt", "--check", "grep -q new a.txt", "--price", "2/10"} +
             using_model(model));

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(afresh({"status"}).output, outcome.output);
  const auto run = outcome.json();
  EXPECT_EQ((Words{run.run, run.state, run.branch}), (Words{"r1", "done", "afresh/r1"}));
  EXPECT_EQ(run.head, repository.git({"rev-parse", "afresh/r1"}));
  EXPECT_EQ(run.gate_runs, 4);  // Three for a check that is red on the base.
  EXPECT_EQ(run.input_tokens, 1000);
  EXPECT_EQ(run.output_tokens, 100);
  EXPECT_EQ(run.cost_usd, 0.003);
  const auto& task = run.task("main");
  EXPECT_EQ((Words{task.title, task.state, task.summary, task.ref}),
            (Words{"Renew a.txt", "done", "Renewed it.", ""}));
  EXPECT_TRUE(task.verified);
  EXPECT_FALSE(holds(outcome.errors, "verified"));
}

TEST_F(Reporting, WorkThatNoCheckTellsFromItsStartIsUnverified) {
  const auto outcome = afresh({"run", "--each", "[ab].txt", "--exec",
                               "[ {file} = b.txt ] || echo new > {file}", "--check", "true"});

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_FALSE(outcome.json().task("a.txt").verified);
  EXPECT_EQ(outcome.json().cost_usd, std::nullopt);
  EXPECT_TRUE(holds(outcome.errors, "[f1] a.txt  (unverified)"));
  EXPECT_TRUE(holds(outcome.errors, "No check verified 1 landed task"));
  EXPECT_TRUE(holds(outcome.errors, "Changed nothing (1)\n  [f2] b.txt"));
}

TEST_F(Reporting, CommitsAndTheJournalNameTheRunAndItsTasks) {
  const auto outcome = user.run({"run", "--each", "[ab].txt", "--name", "tidy", "--branch", "mine",
                                 "--exec", "echo new > {file}; [ {file} = a.txt ]"});

  ASSERT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(repository.git({"log", "-1", "--format=%ae%n%(trailers)", "mine"}),
            "user@example.com\nAfresh-Run: tidy\nAfresh-Task: f1\n");
  const auto journal = file_at("refs/afresh/tidy/journal", "JOURNAL.md");
  EXPECT_TRUE(holds(journal, "- [x] `f1`"));
  EXPECT_TRUE(holds(journal, "- [ ] `f2`: failed"));
  EXPECT_TRUE(holds(outcome.errors, "Limits: 8h"));
  EXPECT_TRUE(holds(outcome.output, "afresh merge --run tidy"));
  EXPECT_TRUE(holds(outcome.output, "afresh resume --run tidy"));
}

TEST_F(Reporting, AFileThatIsNamedAloneIsNotTakenForTheReasonOfARejection) {
  ASSERT_EQ(afresh({"run", "--each", "a.txt", "--exec", "echo new > {file}"}).status, 0);

  for (const auto* name : {"f1", "a.txt", "./a.txt"})
    EXPECT_TRUE(holds(afresh({"reject", name}).errors, "say what is wrong")) << name;
}

TEST_F(Reporting, AStoredWishForJsonIsLeftOutWhereThereIsNone) {
  ASSERT_EQ(afresh({"run", "--each", "a.txt", "--exec", "echo new > {file}"}).status, 0);
  user.environment["AFRESH_JSON"] = "true";

  EXPECT_EQ(user.run({"status"}).json().state, "done");
  EXPECT_TRUE(user.run({"report"}).output.starts_with("# Run `r1` is done"));
  EXPECT_TRUE(holds(user.run({"answers", "f1"}).errors, "was not started by `afresh ask`"));
  EXPECT_EQ(afresh({"report"}).status, 2);
}

TEST_F(Reporting, EscapeCodesStayText) {
  const ScriptedModel model(
      by_step({run_and_claim(R"(printf '\033[2Jwiped' | tee a.txt)", "\x1b]0;title\a")}));
  const auto outcome = user.run(Words{"loop", "Paint \x1b[31mred"} + using_model(model));

  ASSERT_EQ(outcome.status, 0) << outcome;
  const auto log = user.run({"log", "--full"}).output;
  EXPECT_TRUE(holds(log, "wiped"));
  EXPECT_FALSE(holds(outcome.output + outcome.errors + log + afresh({"status"}).output +
                         repository.git({"log", "afresh/r1", "refs/afresh/r1/journal"}),
                     "\x1b"));
}

TEST_F(Reporting, TheKeyReachesTheProviderAndNothingElse) {
  const std::string key(User::key);
  const ScriptedModel model(in_order({{.calls = {call::bash("env | tee env.txt")}},
                                      {.status = 401, .body = "The key " + key + " is unknown"},
                                      {.calls = {call::finish("done", "It was " + key)}}}));
  const auto stopped =
      afresh(Words{"loop", "Look around", "--check", "env; true"} + using_model(model));
  const auto resumed = afresh({"resume"});

  ASSERT_EQ(resumed.status, 0) << resumed;
  EXPECT_TRUE(holds(file_at("afresh/r1", "env.txt"), "PATH="));
  for (const auto& request : model.requests()) {
    EXPECT_EQ(request.authorization, "Bearer " + key);
    EXPECT_FALSE(holds(request.body, key));
  }
  EXPECT_FALSE(holds(stopped.output + stopped.errors + resumed.output + resumed.errors +
                         afresh({"log"}).output + repository.git({"log", "--all", "--patch"}),
                     key));
  EXPECT_EQ(files_holding(key), Words{});
}

}  // namespace
}  // namespace afresh
