#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <random>
#include <set>

#include "common/brief_room.h"
#include "common/text/text.h"
#include "orchestrator/core/answers.h"
#include "tests/support/model_bench.h"
#include "worker/ask/answer.h"
#include "worker/ask/vote.h"

namespace afresh {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Vote, FindsTheConclusionHoweverItIsMarked) {
  for (const auto* reply :
       {"Answer: 4?\nNo.\nAnswer: port 80\n", "So.\r\n**Final answer:** port 80",
        "**Answer: port 80**", "**Answer**: port 80", "A first answer: 4.\n**Answer**: port 80",
        "Hm.\nSo the answer is port 80", "Hm.\nport 80"}) {
    EXPECT_EQ(conclusion_of(reply), "port 80") << reply;
  }
}

TEST(Vote, CountsSpellingsTogetherAndDifferentAnswersApart) {
  const auto majority =
      majority_of({"", "", "", "", "Lexer", "The `parser`.", "**Parser**", "parser"});
  EXPECT_EQ(majority.answer, "The `parser`.");
  EXPECT_EQ(majority.votes, 3);
  const auto tie = majority_of({"1.5", "15", "-15", "C", "C++", "A", "An"});
  EXPECT_EQ(tie.answer, "1.5");
  EXPECT_EQ(tie.votes, 1);
}

TEST(Vote, GoesByTheFirstParagraphThatSaysSomething) {
  EXPECT_EQ(majority_of({"no", "Yes\n\nHope this helps.", "Yes\r\n\r\nAsk on.", "yes", "no"}).votes,
            3);
  EXPECT_EQ(majority_of({"These:\n\na.c", "These:\n\n\nb.c", "These:\n\nb.c\n\nBye."}).votes, 2);
}

struct Asking : testing::Test {
  // Requests without tools get the samples in order, and the others get the agent's reply.
  Attempt ask(AskStrategy strategy, const std::vector<ScriptedReply>& samples,
              const ScriptedReply& agent = {.calls = {call::finish("done", "Looked up.")}}) {
    ModelBench bench([&, sample = in_order(samples)](const ModelRequest& request) {
      return request.tools.empty() ? sample(request) : agent;
    });
    const Settings settings{.limits = {.max_steps = 2, .command_timeout = std::chrono::minutes(5)},
                            .ask = {strategy, static_cast<std::uint32_t>(samples.size())}};
    Shell shell({.directory = workspace.path(), .scratch = scratch.path()}, bench.desk.stop());
    bench.desk.requests_allowed = requests_allowed;
    auto attempt =
        answer_question({task, settings, "", shell, bench.desk}, bench.model, bench.access);
    requests = bench.server.requests();
    warnings = bench.desk.logged(LogKind::warning);
    return attempt;
  }

  static std::vector<ScriptedReply> saying(std::string_view letters) {
    std::vector<ScriptedReply> replies;
    for (const char c : letters) replies.push_back({.text = fmt::format("Musing.\nAnswer: {}", c)});
    return replies;
  }

  TemporaryFolder workspace;
  TemporaryFolder scratch;
  TaskOrder task{.brief = "Which?", .research = true, .iteration = 1, .asks = true};
  std::size_t requests_allowed = 100;
  std::vector<ModelRequest> requests;
  std::vector<std::string> warnings;
};

TEST_F(Asking, CotScTakesTheMajorityOfFreshSamplesThatSeeTheTasksFile) {
  write_file(workspace.path() / "a.c", "int secret;\n" + std::string(900'000, 'x'));
  task.file = "a.c";
  const auto attempt = ask(AskStrategy::cot_sc, saying("xyzyy"));
  EXPECT_EQ(attempt.ending, Ending::claimed);
  EXPECT_EQ(attempt.answer, "y");
  ASSERT_EQ(requests.size(), 5);
  for (const auto& request : requests) {
    EXPECT_TRUE(request.tools.empty() && request.mentions("int secret;"));
    EXPECT_FALSE(request.mentions("Musing."));
  }
}

TEST_F(Asking, CuttingAQuotedFileLeavesNoPartOfAKey) {
  write_file(workspace.path() / "keys",
             replace_all(std::string(30'000, '.'), ".", ModelBench::key));
  task.file = "keys";
  ask(AskStrategy::cot_sc, saying("x"));
  ASSERT_EQ(requests.size(), 1);
  EXPECT_TRUE(requests[0].mentions("[... cut ...]"));
  for (const auto* part : {"sk-f", "cdef"}) EXPECT_FALSE(requests[0].mentions(part)) << part;
}

TEST_F(Asking, AWeakMajorityIsWarnedOfAndACutSampleHasNoVote) {
  auto samples = saying("xxxyz");
  samples[0].cut_short = true;
  EXPECT_EQ(ask(AskStrategy::cot_sc, samples).answer, "x");
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("only 2 of 5")));
}

TEST_F(Asking, ARefusalIsNoVoteNoMergeAndNoAnswer) {
  const ScriptedReply refusal{
      .body = R"({"choices":[{"message":{"refusal":"I cannot help with that."}}]})"};
  EXPECT_EQ(ask(AskStrategy::cot_sc, {refusal, refusal, {.text = "Answer: x"}}).answer, "x");
  EXPECT_EQ(ask(AskStrategy::react, {refusal}, refusal).ending, Ending::unclaimed);
  task.merges = true;
  const auto merged = ask(AskStrategy::react, {refusal});
  EXPECT_EQ(merged.ending, Ending::unclaimed);
  EXPECT_THAT(merged.failure, HasSubstr("refused"));
}

TEST_F(Asking, CotFallsBackToReactOnlyUnderHalf) {
  EXPECT_EQ(ask(AskStrategy::cot_then_react, saying("xyyz")).answer, "y");
  EXPECT_EQ(requests.size(), 4);
  EXPECT_EQ(ask(AskStrategy::cot_then_react, saying("wxyyz")).answer, "Looked up.");
  EXPECT_EQ(requests.size(), 6);
}

TEST_F(Asking, ReactFallsBackToCotOnlyWithoutAnAnswer) {
  EXPECT_EQ(ask(AskStrategy::react_then_cot, saying("xyy")).answer, "Looked up.");
  EXPECT_EQ(requests.size(), 1);
  const ScriptedReply dithers{.calls = {call::note("It is not z.")}};
  EXPECT_EQ(ask(AskStrategy::react_then_cot, saying("xyy"), dithers).answer, "y");
  EXPECT_TRUE(requests.back().mentions("It is not z."));
  EXPECT_EQ(ask(AskStrategy::react, saying("xyy"), dithers).ending, Ending::unclaimed);
}

TEST_F(Asking, ACapInTheMiddleOfAVoteGivesNoAnswer) {
  requests_allowed = 2;
  const auto attempt = ask(AskStrategy::cot_sc, saying("xxy"));
  EXPECT_EQ(attempt.ending, Ending::interrupted);
  EXPECT_EQ(attempt.answer, "");
}

TEST_F(Asking, AMergeIsOneRequestAndIsAskedAgainIfItIsCutOff) {
  task.merges = true;
  EXPECT_EQ(ask(AskStrategy::cot_sc, saying("xyy")).answer, "Musing.\nAnswer: x");
  EXPECT_EQ(requests.size(), 1);
  const std::vector<ScriptedReply> cut{{.text = "Half", .cut_short = true}};
  task.failure = ask(AskStrategy::react, cut).failure;
  EXPECT_THAT(ask(AskStrategy::react, cut).answer, HasSubstr("cut off"));
  EXPECT_TRUE(requests.back().mentions("half as many words"));
}

// Each answer starts with a mark of its own, and is padded at random.
class MergeTree : public testing::TestWithParam<std::uint32_t> {
 protected:
  MergeTree() {
    const auto recipe = run->tasks.add(RecipeRecord{.research = true});
    for (TaskNumber n = 0; n < questions; ++n) {
      const auto name = fmt::format("m{}", n);
      run->tasks.add(TaskRecord{.id = {name}, .title = name, .recipe = recipe, .file = name});
    }
    run->tasks.admit(0);
  }

  void work(unsigned fail_one_in) {
    do {
      restart();
      for (const auto number : std::set(run->tasks.in(TaskState::ready))) {
        answer(number, fail_one_in != 0 && random() % fail_one_in == 0);
      }
    } while (answers::merge_further(*run));
  }

  void answer(TaskNumber number, bool fails) {
    const auto& recipe = run->tasks.recipe(run->tasks[number].recipe);
    EXPECT_LE(estimate_tokens(recipe.brief), brief_room(model));
    auto& count = covered[number];
    count = recipe.merges.empty() ? 1 : 0;
    for (const auto part : recipe.merges) {
      EXPECT_THAT(recipe.brief, HasSubstr(fmt::format("<{}>", part)));
      count += covered[part];
    }
    run->tasks.edit(number).answer =
        fmt::format("<{}>{}", number, std::string(random() % (1U << (random() % 16)), 'X'));
    run->tasks.set_state(number, fails ? TaskState::failed : TaskState::done);
  }

  void restart() {
    auto next = std::make_unique<afresh::Run>(spec);
    for (TaskNumber n = 0, recipes = 0; n < run->tasks.size(); ++n) {
      while (recipes <= run->tasks[n].recipe) next->tasks.restore(run->tasks.recipe(recipes++));
      next->tasks.restore(run->tasks[n]);
    }
    next->tasks.finish_restore();
    run = std::move(next);
  }

  std::mt19937 random{GetParam()};
  TaskNumber questions = GetParam() * GetParam();
  Model model{.context_ceiling = static_cast<std::uint32_t>(limits::agent_overhead_tokens +
                                                            (500U << (random() % 8)))};
  SpecRecord spec{.spec = {.kind = RunKind::ask,
                           .prompt = std::string(1 + random() % 3000, 'Q'),
                           .settings = {.model = model}}};
  std::unique_ptr<afresh::Run> run = std::make_unique<afresh::Run>(spec);
  std::map<TaskNumber, std::size_t> covered;
};

TEST_P(MergeTree, HoldsEachAnswerOnceInBriefsThatFitThroughFailuresAndRestarts) {
  work(10);
  for (const auto number : std::set(run->tasks.in(TaskState::failed))) {
    if (answers::question_of(*run, run->tasks[number]).merges) {
      EXPECT_EQ(answers::final_task(*run), TaskId{});
    }
    run->tasks.set_state(number, TaskState::waiting);
  }
  work(0);
  const auto root = run->tasks.find(answers::final_task(*run));
  EXPECT_EQ(covered[root.value_or(run->tasks.size())], questions);
  EXPECT_LE(run->tasks.size(), 3 * questions);
}

INSTANTIATE_TEST_SUITE_P(Seeds, MergeTree, testing::Range(1U, 11U));

}  // namespace
}  // namespace afresh
