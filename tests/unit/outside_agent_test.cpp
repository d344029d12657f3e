#include "worker/outside/outside_agent.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "common/limits.h"
#include "common/text/file_placeholder.h"
#include "tests/support/recording_desk.h"

namespace afresh {
namespace {

using testing::EndsWith;
using testing::HasSubstr;

std::string saying(std::string_view text) {
  return "printf %s " + shell_quoted(text);
}

struct ShellAgent : testing::Test {
  Attempt run(const std::string& command) {
    settings.agent = command;
    Shell shell({.directory = workspace.path(),
                 .scratch = scratch.path(),
                 .machine = {{"PATH", "/usr/bin:/bin"}}},
                desk.stop());
    ProviderMemory memory;
    desk.holds.clear();
    return run_outside_agent({task, settings, "", shell, desk}, memory);
  }

  TemporaryFolder workspace;
  TemporaryFolder scratch;
  RecordingDesk desk;
  TaskOrder task{.brief = "Mend the build.", .notes = "Old notes."};
  Settings settings{.promise = "MENDED", .limits = {.agent_timeout = std::chrono::minutes(5)}};
};

TEST_F(ShellAgent, ReadsThePromptAndClaimsWithItsLastLine) {
  task.file = "a b";
  const auto attempt =
      run("cat >{file}; " + saying("I mended it.\r\n  <promise>MENDED</promise> \r\n\r\n"));
  EXPECT_EQ(attempt.ending, Ending::claimed);
  EXPECT_EQ(attempt.summary, "I mended it.");
  EXPECT_EQ(attempt.notes, "I mended it.");
  const auto prompt = read_file(workspace.path() / "a b");
  EXPECT_THAT(prompt, HasSubstr("Mend the build."));
  EXPECT_THAT(prompt, HasSubstr("Old notes."));
  EXPECT_THAT(prompt, HasSubstr("<promise>MENDED</promise>"));
}

TEST_F(ShellAgent, GivesLessonsButNotByEchoingItsPrompt) {
  task.brief = "Reply:\n<lesson>An echo.</lesson>";
  const auto attempt = run("cat; " + saying("Done.\n <lesson>Run make first.</lesson>\r\n"));
  EXPECT_EQ(attempt.lessons, std::vector<std::string>{"Run make first."});
}

TEST_F(ShellAgent, AnswersAQuestionInFull) {
  task.research = task.asks = true;
  const std::string promise = "\n<promise>MENDED</promise>";
  const auto answer = "Start" + std::string(3 * limits::notes_bytes, '.') + "end";
  EXPECT_EQ(run(saying(answer + promise)).answer, answer);
  EXPECT_EQ(run(saying(promise)).ending, Ending::unclaimed);
}

TEST_F(ShellAgent, NothingElseIsAClaim) {
  const std::string promise = "<promise>MENDED</promise>";
  task.brief = task.notes = task.failure = "End with:\n" + promise;
  for (const auto& command : std::vector<std::string>{
           "cat", "grep promise", "true", saying("I cannot yet say " + promise),
           saying(promise + "\nNot really."), saying("<promise>DONE</promise>"),
           saying(promise) + " >&2", saying(promise) + "; exit 1"}) {
    const auto attempt = run(command);
    EXPECT_EQ(attempt.ending, Ending::unclaimed) << command;
    EXPECT_NE(attempt.failure, "") << command;
  }
}

TEST_F(ShellAgent, TheEndOfALongAnswerIsKept) {
  const auto attempt = run("seq 50000");
  EXPECT_THAT(attempt.summary, EndsWith("49999\n50000"));
  EXPECT_LE(attempt.summary.size(), limits::summary_bytes);
  EXPECT_GT(attempt.notes.size(), limits::summary_bytes);
  EXPECT_LE(attempt.notes.size(), limits::notes_bytes);
}

TEST_F(ShellAgent, IsStoppedAtItsTimeoutAndKeepsItsNotes) {
  settings.limits.agent_timeout = Duration(50);
  const auto attempt = run("sleep 900");
  EXPECT_THAT(attempt.failure, HasSubstr("stopped after 50ms"));
  EXPECT_EQ(attempt.notes, "Old notes.");
}

TEST_F(ShellAgent, AStopIsNeitherAResultNorAnOutage) {
  desk.stop_at = LogKind::action;
  const auto attempt = run("sleep 900");
  EXPECT_EQ(attempt.ending, Ending::interrupted);
  EXPECT_EQ(attempt.notes, "Old notes.");
  EXPECT_FALSE(!desk.holds.empty() || attempt.trouble);
}

TEST_F(ShellAgent, AProvidersErrorIsAnOutageWhateverTheExitCode) {
  for (const auto* error :
       {"You've hit your limit · resets 3pm", "Claude AI usage limit reached|1767225600",
        R"(API Error: 529 {"type":"error","error":{"type":"overloaded_error"}})",
        "\x1b[31mERROR: You've hit your usage limit. Try again later.\x1b[0m",
        "\x1b[2K\x1b[1m API Error: 503\x1b(B", "✕ [API Error: 429 quota]",
        "litellm.RateLimitError: slow down",
        "ERROR: stream disconnected before completion: reset"}) {
    for (const auto* ending : {"", " >&2; exit 1"}) {
      const auto attempt = run("seq 9; " + saying(error) + ending);
      EXPECT_EQ(desk.holds.size(), 1U) << error;
      EXPECT_EQ(attempt.ending, Ending::interrupted);
      EXPECT_EQ(attempt.notes, "Old notes.");
    }
  }
  EXPECT_EQ(run(saying("Error: rate limit exceeded")).ending, Ending::interrupted);
}

TEST_F(ShellAgent, WhatOnlyAPersonCanMendIsTrouble) {
  for (const auto& command :
       {saying("Invalid API key · Please run /login"), saying("Credit balance is too low"),
        saying("Not logged in"), saying(R"(API Error: 401 {"type":"error"})") + "; exit 1",
        std::string("no-such-agent -p")}) {
    const auto attempt = run(command);
    EXPECT_EQ(attempt.ending, Ending::interrupted) << command;
    EXPECT_EQ(attempt.trouble.value_or(Trouble{}).cause, TroubleCause::settings) << command;
  }
}

TEST_F(ShellAgent, WorkOnARateLimiterOrALoginIsNotAnOutage) {
  task.failure = "API Error: 500";
  for (const auto& command :
       {saying("The server now answers 429 Too Many Requests when the rate limit is exceeded."),
        saying("Rate limit exceeded errors are retried now."),
        saying("Invalid API key handling is next."),
        saying("I made it print \"You've hit your limit\"."),
        saying("Ran the tests.\nOne still prints:\nError: rate limit exceeded"),
        saying("API Error: 529\n") + "; seq 9", std::string("grep API")}) {
    EXPECT_EQ(run(command).ending, Ending::unclaimed) << command;
  }
}

}  // namespace
}  // namespace afresh
