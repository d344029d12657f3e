// Checks and --setup, where they meet work that is broken.

#include "tests/e2e/story.h"

namespace afresh {
namespace {

using Judging = Story;

TEST_F(Judging, ACheckThatMendsWhatItFindsDoesNotPassOnItsSecondTry) {
  const auto outcome = afresh({"run", "--each", "a.txt", "--exec", "echo messy > {file}", "--check",
                               "! grep -q messy a.txt || { echo neat > a.txt; false; }"});
  EXPECT_EQ(outcome.status, 1) << outcome;
  EXPECT_EQ(outcome.json().head, base);
}

TEST_F(Judging, ALoopsFirstContextIsToldHowItsGoalFails) {
  const ScriptedModel model(by_step({run_and_claim("echo new > a.txt")}));
  const auto* check = "grep new a.txt || { tr a-z A-Z < a.txt; false; }";
  ASSERT_EQ(afresh(Words{"loop", "Go", "--check", check} + using_model(model)).status, 0);
  EXPECT_TRUE(model.requests().at(0).mentions("OLD"));
}

TEST_F(Judging, WorkThatBreaksSetupDoesNotStopTheRunInAFreshClone) {
  const Words state{"--state", mark("state")};
  const auto agent = using_agent(
      "if grep -q old a.txt; then echo broken > a.txt; false; else echo new > a.txt; fi");
  ASSERT_EQ(afresh(Words{"run", "--each", "a.txt", "Go", "--setup", "! grep broken a.txt",
                         "--max-iterations", "1"} +
                   agent + state)
                .status,
            1);
  fs::remove_all(mark("state/cache"));

  const auto outcome = afresh(Words{"resume"} + state);
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(file_at("afresh/r1", "a.txt"), "new");
}

TEST_F(Judging, ATaskCheckWithAMissingProgramFurtherInStopsTheRunBeforeAnyRequest) {
  const ScriptedModel model(by_step({run_and_claim("true")}));
  const auto outcome = afresh(
      Words{"run", "--each", "*.txt", "Go", "--task-check", "cd . && no-such-linter {file}"} +
      using_model(model));
  EXPECT_EQ(outcome.status, 2) << outcome;
  EXPECT_TRUE(holds(outcome.errors, "`no-such-linter`, which is not installed"));
  EXPECT_TRUE(model.requests().empty());
}

}  // namespace
}  // namespace afresh
