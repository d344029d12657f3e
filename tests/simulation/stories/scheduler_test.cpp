#include "common/text/text.h"
#include "orchestrator/scheduler/digest.h"
#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

class Scheduler : public StoryTest {
 protected:
  Scheduler() { join("w", 4); }

  // The digest that follows a call that must add nothing.
  std::string answer_to(const ToolCall& call) {
    replies = {{call}};
    start(goal());
    EXPECT_EQ(status().task_count, 0);
    return requests.at(1).digest;
  }

  [[nodiscard]] std::size_t largest_request() const {
    std::size_t largest = 0;
    for (const auto& request : requests) {
      auto text = request.system + request.digest;
      for (const auto& tool : request.tools) text += tool.name + tool.description + tool.parameters;
      largest = std::max(largest, estimate_tokens(text));
    }
    return largest;
  }

  // 10,000 tasks, of which every tenth fails. All that anyone writes is long and dense in tokens.
  void run_a_huge_job(std::uint32_t ceiling) {
    const std::string dense(5000, '7');
    auto spec = each(names("f", 10'000));
    spec.kind = RunKind::goal;
    spec.globs.clear();
    spec.settings.model = Model{.context_ceiling = ceiling};
    spec.settings.limits.max_iterations = 1;
    for (const auto& check : names(dense.substr(0, 300), 32)) spec.checks.push_back(check);
    replies = {{calls::add_each("f*"), calls::note(dense)}};
    held_up = is_task;
    start(spec);
    handle(Steer{{"r"}, dense.substr(0, 2000)});
    for (unsigned ended = 0; ended < 10'000; ++ended) {
      auto& lease = *std::ranges::find_if(open, is_task);
      Iteration iteration{Ending::claimed, lease.task()->start, true, dense.substr(0, 1500)};
      if (ended % 10 == 0) iteration = {.commit = iteration.commit, .failure = dense};
      report(lease, iteration);
      if (ended % 500 != 499) continue;
      replies.assign(20, std::vector(10, calls::on_task("show_task", "f1")));
      settle();
    }
  }
};

TEST_F(Scheduler, AnUnknownToolIsAnsweredWithTheRealOnes) {
  EXPECT_THAT(answer_to({"", "bash", "{}"}), HasSubstr("no such tool. Yours are: add_tasks"));
}

TEST_F(Scheduler, BrokenArgumentsAreNamed) {
  EXPECT_THAT(answer_to({"", "add_tasks", R"({"tasks": [)"}), HasSubstr("not valid JSON"));
}

TEST_F(Scheduler, AnUnknownDependencyAddsNothing) {
  EXPECT_THAT(answer_to(calls::add_tasks({{"a"}, {"b", {"ghost"}}})),
              HasSubstr("unknown task 'ghost'"));
}

TEST_F(Scheduler, ACycleAddsNothing) {
  EXPECT_THAT(answer_to(calls::add_tasks({{"a"}, {"b", {"c"}}, {"c", {"b"}}})),
              HasSubstr("cycle, so these could never start: b, c"));
}

TEST_F(Scheduler, ABriefThatNoWorkerCouldReadGoesBack) {
  const auto call = R"({"tasks": [{"id": "a", "brief": ")" + std::string(100'000, '7') + R"("}]})";
  EXPECT_THAT(answer_to({"", "add_tasks", call}), HasSubstr("too long for a worker"));
}

TEST_F(Scheduler, ADuplicateIdAddsNothing) {
  EXPECT_THAT(answer_to(calls::add_tasks({{"a"}, {"a"}})), HasSubstr("the id 'a' is taken"));
}

TEST_F(Scheduler, ItsFinishIsOnlyAClaim) {
  auto spec = goal();
  spec.checks = {"has a:done"};
  start(spec);
  EXPECT_THAT(requests.at(1).digest, HasSubstr("`has a:done` still fails"));
  EXPECT_EQ(status().state, RunState::incomplete);
}

TEST_F(Scheduler, WaitingCostsNoModelCall) {
  held_up = is_task;
  replies = {{calls::add_tasks({{"a"}, {"b"}})}};
  start(goal());
  wait(1h);
  answer(open.front());
  restart_orchestrator();
  wait(1h);
  EXPECT_EQ(task("a").state, TaskState::done);
  EXPECT_EQ(requests.size(), 1);
}

TEST_F(Scheduler, AdviceWakesItOnceAndStaysInItsDigests) {
  replies = {{calls::add_tasks({{"a"}})}, {calls::wait()}};
  held_up = is_task;
  start(goal());
  for (int sent = 0; sent < 2; ++sent) {
    handle(Steer{{"r"}, "Keep the API"});
    settle();
  }
  EXPECT_EQ(requests.size(), 2);

  held_up = {};
  settle();
  EXPECT_THAT(requests.back().digest, HasSubstr("The user has since added\nKeep the API"));
}

TEST_F(Scheduler, ItsRequestStaysUnder8000TokensWith10000Tasks) {
  run_a_huge_job(80'000);
  EXPECT_THAT(requests.back().digest, HasSubstr("9000 done, 1000 failed"));
  EXPECT_THAT(requests.back().digest, HasSubstr("- f1 (failed)"));
  EXPECT_LT(largest_request(), 8000);
  RecordProperty("tokens", static_cast<int>(largest_request()));
}

TEST_F(Scheduler, ItsRequestStaysUnderTheLowestCeiling) {
  run_a_huge_job(scheduler_minimum_tokens());
  EXPECT_THAT(requests.back().digest, HasSubstr("9000 done, 1000 failed"));
  EXPECT_LT(largest_request(), scheduler_minimum_tokens());
  RecordProperty("tokens", static_cast<int>(largest_request()));
  RecordProperty("ceiling", static_cast<int>(scheduler_minimum_tokens()));
}

TEST_F(Scheduler, AnOverLongGoalGoesWholeToTasksAndIsSummarisedForIt) {
  auto spec = goal();
  spec.prompt = std::string(100'000, 'x');
  replies = {{calls::add_tasks({{"a"}})}};
  start(spec);
  EXPECT_THAT(requests.at(0).digest, HasSubstr("in full.)\nworked on goal-summary"));
  EXPECT_LT(largest_request(), 8000);
  EXPECT_EQ(std::ranges::count_if(granted,
                                  [&](const Lease& lease) {
                                    return lease.task() && lease.task()->goal == spec.prompt;
                                  }),
            2);
}

TEST_F(Scheduler, ItIsToldOfACheckThatCouldNotBeAdded) {
  replies = {{calls::add_tasks({{"a"}}), calls::add_check("nosuch")}, {calls::wait()}};
  replies.front().push_back(calls::on_task("show_task", "a"));
  start(goal());
  EXPECT_TRUE(std::ranges::any_of(requests, [](const SchedulerOrder& request) {
    return request.digest.find("`nosuch`, which is not installed") != std::string::npos;
  }));
}

TEST_F(Scheduler, DroppingATaskDropsThoseThatItSplitInto) {
  replies = {{calls::add_tasks({{"a"}})}, {calls::on_task("drop_task", "a")}};
  held_up = is_task;
  start(goal());
  report(open.front(), Iteration{.commit = open.front().task()->start,
                                 .same_as_base = true,
                                 .children = {{.id = {"x"}, .brief = "x"}}});
  handle(Steer{{"r"}, "Leave that out"});
  settle();
  held_up = {};
  settle();

  EXPECT_EQ(task("a.x").state, TaskState::dropped);
  EXPECT_EQ(status().head, status().spec.base);
  EXPECT_EQ(status().state, RunState::done);
}

}  // namespace
}  // namespace afresh::simulation
