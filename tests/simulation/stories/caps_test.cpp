#include "common/spend.h"
#include "tests/simulation/stories/story_test.h"

namespace afresh::simulation {
namespace {

constexpr Allowance request{1000, 10};

class Caps : public StoryTest {
 protected:
  Caps() {
    held_up = is_task;
    join("w", 3);
  }

  RunSpec capped_at(std::uint64_t tokens) {
    auto spec = each({"a", "b", "c"});
    spec.settings.limits.max_tokens = tokens;
    return spec;
  }

  // Every lease spends all that it is allowed, in whole requests, and ends when it gets no more.
  std::uint64_t spend_all() {
    std::uint64_t total = 0;
    while (!open.empty()) {
      auto& lease = open.front();
      const auto allowed = std::get<Ack>(report(lease, Renew{request})).allowance;
      const auto before = total;
      while (covers(allowed - amount(lease.spent), request)) {
        lease.spent = lease.spent + Spend{request.tokens, 0, request.micro_usd};
        total += request.tokens;
      }
      if (total == before) {
        report(lease, Released{});
      } else {
        open.splice(open.end(), open, open.begin());
      }
    }
    return total;
  }
};

TEST_F(Caps, TokensHoldAcrossLeasesAndResumeTakesAHigherCap) {
  start(capped_at(50'500));
  EXPECT_EQ(spend_all(), 50'000);
  EXPECT_EQ(status().cause, StopCause::cap);
  EXPECT_THAT(status().reason, HasSubstr("--max-tokens 50500 leaves 500"));
  restart_orchestrator();
  join("w", 3);
  resume(capped_at(60'000).settings);
  EXPECT_EQ(spend_all(), 10'000);
  EXPECT_EQ(status().spent.input_tokens, 60'000);
}

TEST_F(Caps, CostHolds) {
  auto spec = capped_at(1'000'000);
  spec.settings.limits.max_micro_usd = 7 * request.micro_usd;
  start(spec);
  EXPECT_EQ(spend_all(), 7 * request.tokens);
  EXPECT_THAT(status().reason, HasSubstr("--max-cost"));
}

TEST_F(Caps, AnAllowanceDoublesOnlyWhileItIsSpentWithinATick) {
  start(capped_at(1'000'000'000));
  auto& lease = open.front();
  const auto renew_and_spend = [&] {
    const auto allowed = std::get<Ack>(report(lease, Renew{request})).allowance.tokens;
    return allowed - std::exchange(lease.spent.input_tokens, allowed);
  };
  EXPECT_EQ(renew_and_spend(), 4000);
  EXPECT_EQ(renew_and_spend(), 8000);
  EXPECT_EQ(renew_and_spend(), 16'000);
  wait(std::chrono::seconds(5));
  EXPECT_EQ(renew_and_spend(), 4000);
}

TEST_F(Caps, AnOutsideAgentsLumpOfSpendingReservesNothingMore) {
  auto spec = capped_at(1'000'000'000);
  spec.settings.agent = "agent";
  start(spec);
  open.front().spent.input_tokens = 10'000;
  EXPECT_EQ(std::get<Ack>(report(open.front(), Renew{{1, 0}})).allowance.tokens, 10'004);
}

TEST_F(Caps, ALostLeasesAllowanceCountsAsSpent) {
  start(capped_at(5000));
  const auto lost = std::get<Ack>(report(open.front(), Renew{request})).allowance;
  ASSERT_EQ(lost.tokens, 1000);
  restart_orchestrator();
  kill("w");
  EXPECT_EQ(spend_all(), 4000);
  EXPECT_THAT(status().reason, HasSubstr("lost may have spent 1,000 tokens more"));
}

TEST_F(Caps, ARequestWaitsForWhatOthersHoldAndTheOldestLeaseGoesFirst) {
  start(capped_at(1500));
  auto& first = open.front();
  auto& second = *std::next(open.begin());
  auto& third = open.back();
  const auto gets_room = [&](Lease& lease) {
    return covers(std::get<Ack>(report(lease, Renew{request})).allowance - amount(lease.spent),
                  request);
  };
  ASSERT_TRUE(gets_room(third));
  EXPECT_FALSE(gets_room(second));
  EXPECT_FALSE(gets_room(first));

  third.spent = {100, 0, 1};
  EXPECT_FALSE(gets_room(third));
  EXPECT_FALSE(gets_room(second));
  EXPECT_TRUE(gets_room(first));
  answer(first);
  EXPECT_TRUE(gets_room(second));
  answer(second);
  EXPECT_TRUE(gets_room(third));
  answer(third);
  settle();
  EXPECT_EQ(status().state, RunState::done);
}

TEST_F(Caps, TimeStopsTheRunOnceItsWorkIsShipped) {
  auto spec = each({"a"});
  spec.settings.limits.max_time = 10min;
  start(spec);
  wait(11min);
  EXPECT_EQ(status().state, RunState::running);
  answer(open.front());
  EXPECT_EQ(status().state, RunState::stopped);
  EXPECT_THAT(status().reason, HasSubstr("--max-time"));
  EXPECT_TRUE(git[task("a").unlanded].tree.contains("a:done"));
}

TEST_F(Caps, ResumeWithNoTimeLeftStartsNothing) {
  auto spec = each({"a", "b", "c", "d"});
  spec.settings.limits.max_time = 10min;
  start(spec);
  wait(11min);
  while (!open.empty()) report(open.front(), Released{});
  resume();
  EXPECT_TRUE(open.empty());
  EXPECT_EQ(status().cause, StopCause::cap);
}

}  // namespace
}  // namespace afresh::simulation
