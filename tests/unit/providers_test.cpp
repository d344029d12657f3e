// What a conversation promises, in each protocol: reasoning, masking, caching, images, last turns,
// and the fallback.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <latch>
#include <random>
#include <set>
#include <thread>

#include "common/spend.h"
#include "tests/support/model_bench.h"
#include "worker/model/pricing.h"
#include "worker/model/protocol.h"

namespace afresh {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

using Provider = ProviderTest;
ON_EACH_PROVIDER(Provider);

ScriptedReply hello() {
  return {.text = "Hello."};
}

ScriptedReply thinking(std::size_t calls = 1) {
  return {.text = "Let me see.",
          .calls = std::vector<ScriptedCall>(calls, {"look", R"({"at":"it"})"}),
          .reasoning = "It may be there."};
}

ScriptedReply refusal(std::string_view message, int status = 400) {
  return {.status = status, .body = R"({"error":{"message":)" + json_string(message) + "}}"};
}

// Its header says 1,500 by 1,000 pixels.
Image picture() {
  return {"image/png", "\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x05\xdc\0\0\x03\xe8"s};
}

// Takes one step, and returns the ids of its calls.
std::vector<std::string> step(Conversation& conversation, const std::string& result = "seen") {
  std::vector<std::string> ids;
  for (const auto& call : conversation.next().calls) {
    conversation.add_result(call, result);
    ids.push_back(call.id);
  }
  return ids;
}

TEST_P(Provider, ParallelCallsAndSignedReasoningComeBackAsTheyWereGiven) {
  ModelBench bench(by_step({thinking(3), thinking(2), hello()}), GetParam());
  const auto conversation = bench.start();
  EXPECT_THAT(step(*conversation), SizeIs(3));
  const auto reply = conversation->next();
  EXPECT_THAT(reply.text, testing::Not(testing::HasSubstr("It may be there.")));
  EXPECT_EQ(reply.model, bench.model.name);
  for (const auto& call : reply.calls) conversation->add_result(call, "");
  conversation->add_user("Go on.");
  EXPECT_EQ(conversation->next().text, "Hello.");
  EXPECT_EQ(bench.server.requests().back().reasoning_blocks, 2U);
  EXPECT_EQ(bench.server.requests().back().provider, GetParam());
  EXPECT_THAT(bench.server.refusals(), IsEmpty());
}

TEST_P(Provider, MaskingDropsTheReasoningThatWasSignedOverTheOldHistory) {
  ModelBench bench(by_step({thinking()}), GetParam());
  const auto conversation = bench.start();
  step(*conversation);
  const auto old = step(*conversation, std::string(8000, 'x'));
  step(*conversation);
  step(*conversation);
  const auto before = conversation->size();
  conversation->rewrite_result(old.at(0), "(masked)");
  const auto foreseen = conversation->size();
  EXPECT_LT(foreseen, before - 1800);

  step(*conversation);
  const auto masked = bench.server.requests().back();
  EXPECT_TRUE(masked.mentions("(masked)"));
  EXPECT_FALSE(masked.mentions("xxxx"));
  EXPECT_EQ(masked.reasoning_blocks, 0U);
  EXPECT_NEAR(static_cast<double>(foreseen), static_cast<double>(masked.tokens()), 250);

  step(*conversation);
  EXPECT_EQ(bench.server.requests().back().reasoning_blocks, 1U);
  EXPECT_THAT(bench.server.refusals(), IsEmpty());
}

TEST_P(Provider, AReplyOfNothingButReasoningLeavesAHistoryThatCanBeSent) {
  ModelBench bench(by_step({{.text = " ", .reasoning = "Hm.", .cut_short = true}, hello()}),
                   GetParam());
  const auto conversation = bench.start();
  EXPECT_TRUE(conversation->next().cut_short);
  conversation->add_user("Go on.");
  EXPECT_EQ(conversation->next().text, "Hello.");
}

TEST_P(Provider, ReasoningThatTheServerNoLongerTakesIsDropped) {
  ModelBench bench(
      [](const ModelRequest& request) {
        return request.reasoning_blocks > 0 ? refusal("Invalid `signature` in `thinking` block")
                                            : thinking();
      },
      GetParam());
  const auto conversation = bench.start();
  step(*conversation);
  EXPECT_THAT(step(*conversation), SizeIs(1));
}

TEST_P(Provider, EachRequestReadsAllOfTheLastFromTheCacheHoweverManyCallsLieBetween) {
  ModelBench bench(by_step({thinking(), thinking(30), thinking()}), GetParam(), {.caches = true});
  const auto conversation = bench.start(std::string(8000, 'x'));
  TokenUsage last;
  for (int count = 0; count < 5; ++count) {
    const auto reply = conversation->next();
    for (const auto& call : reply.calls) conversation->add_result(call, std::string(2000, 'x'));
    EXPECT_TRUE(reply.counted);
    EXPECT_GE(reply.usage.cache_read, last.input * 9 / 10);
    last = reply.usage;
  }
}

TEST_P(Provider, WhatAnEarlierMaskingSettledStaysCachedThroughTheNext) {
  ModelBench bench(by_step({thinking()}), GetParam(), {.caches = true});
  const auto conversation = bench.start(std::string(4000, 'x'));
  const std::string stub(400, 's');
  for (const auto settled : {1000U, 1000U + (15 * 100), 1000U + (30 * 100)}) {
    std::vector<std::string> ids(15);
    for (auto& id : ids) id = step(*conversation, std::string(2000, 'x')).at(0);
    step(*conversation);
    for (const auto& id : ids) conversation->rewrite_result(id, stub);
    const auto reply = conversation->next();
    conversation->add_result(reply.calls.at(0), "seen");
    EXPECT_GE(reply.usage.cache_read, settled);
  }
  EXPECT_THAT(bench.server.refusals(), IsEmpty());
}

TEST_P(Provider, CacheReadsAndWritesAreChargedAtTheirOwnPrices) {
  ModelBench bench(by_step({{.text = "Hello.", .usage = ScriptedUsage{1000, 10, 600, 300}}}),
                   GetParam());
  bench.model.price = Price{2, 10, 0.1, 2.5};
  EXPECT_EQ(bench.start()->next().cost, (Spend{1000, 10, 200 + 60 + 750 + 100}));
}

TEST(Pricing, ALongRequestCostsMoreAndTheWorstCaseIsACacheWrite) {
  const Price price{2, 10, 0.2, 2.5, 1000, 2, 1.5};
  EXPECT_EQ(cost_of({1000, 10}, price).micro_usd, 2100U);
  EXPECT_EQ(cost_of({1001, 10}, price).micro_usd, 4004U + 150);
  EXPECT_EQ(worst_cost(1000, 10, price).micro_usd, 2600U);
  EXPECT_EQ(cost_of({1000, 0, 500, 0}, Price{2, 10}).micro_usd, 2000U);
}

TEST_P(Provider, AnImageFollowsItsResultAndGoesWithIt) {
  ModelBench bench(by_step({thinking(2), hello()}), GetParam());
  const auto conversation = bench.start();
  const auto calls = conversation->next().calls;
  const auto before = conversation->size();
  conversation->add_result(calls.at(0), "a picture", {picture()});
  conversation->add_result(calls.at(1), "a text");
  EXPECT_EQ(image_tokens(picture()), 2000U);
  EXPECT_GT(conversation->size(), before + 2000);
  conversation->next();
  const auto images = bench.server.requests().back().images;
  ASSERT_THAT(images, SizeIs(1));
  EXPECT_EQ(images[0].base64, "iVBORw0KGgoAAAANSUhEUgAABdwAAAPo");

  conversation->rewrite_result(calls[0].id, "(masked)");
  conversation->add_user("Go on.");
  conversation->next();
  EXPECT_THAT(bench.server.requests().back().images, IsEmpty());
}

TEST_P(Provider, ARefusedImageStopsNoRunAndLowersNoCeiling) {
  for (const auto& refused :
       {refusal("no"), refusal("image input is not supported", 500), refusal("too large", 413)}) {
    ModelBench bench(
        [&](const ModelRequest& request) { return request.images.empty() ? thinking() : refused; },
        GetParam());
    const auto conversation = bench.start();
    conversation->add_result(conversation->next().calls.at(0), "a picture", {picture()});
    conversation->next();
    EXPECT_TRUE(bench.server.requests().back().mentions("image is not shown"));
    EXPECT_EQ(bench.start()->ceiling(), bench.model.context_ceiling);
  }
}

TEST_P(Provider, ALastTurnThatIsObeyedKeepsTheCache) {
  for (const auto tools : {ToolUse::forbidden, ToolUse::required}) {
    ModelBench bench(by_step({thinking(), tools == ToolUse::required ? thinking() : hello()}),
                     GetParam(), {.caches = true});
    const auto conversation = bench.start(std::string(8000, 'x'));
    step(*conversation);
    EXPECT_GT(conversation->next({.tools = tools}).usage.cache_read, 2000U);
    EXPECT_THAT(bench.server.requests(), SizeIs(2));
  }
}

TEST_P(Provider, ALastTurnThatIsNotObeyedIsEnforced) {
  const ScriptedReply call{.calls = {{"look", "{}"}}};
  ModelBench silent(
      [&](const ModelRequest& request) { return request.tool_choice == "look" ? call : hello(); },
      GetParam());
  EXPECT_THAT(silent.start()->next({ToolUse::required, "look"}).calls, SizeIs(1));
  ModelBench eager(
      [&](const ModelRequest& request) { return request.tool_choice == "none" ? hello() : call; },
      GetParam());
  EXPECT_EQ(eager.start()->next({ToolUse::forbidden}).text, "Hello.");
  EXPECT_EQ(eager.desk.charged.size(), eager.server.requests().size());

  ModelBench unforceable(
      [](const ModelRequest& request) {
        return request.tool_choice.empty() ? hello() : refusal("tool_choice is not supported");
      },
      GetParam());
  EXPECT_EQ(unforceable.start()->next({ToolUse::required}).text, "Hello.");
}

TEST_P(Provider, ATemperatureIsSentWhereItIsTakenAndRefusedOnlyOnce) {
  const bool takes_one = GetParam() != "anthropic"s;
  ModelBench bench(
      [](const ModelRequest& request) {
        return request.temperature ? refusal("Unsupported parameter: 'temperature'") : hello();
      },
      GetParam());
  for (int count = 0; count < 3; ++count) bench.start()->next({.temperature = 0.7});
  ASSERT_THAT(bench.server.requests(), SizeIs(takes_one ? 4 : 3));
  EXPECT_EQ(bench.server.requests()[0].temperature.value_or(0), takes_one ? 0.7 : 0);
}

TEST_P(Provider, TheReplyLimitAndTheEffortAreTheUsers) {
  ModelBench bench(by_step({hello()}), GetParam());
  bench.model.max_reply = 200;
  bench.model.effort = "low";
  const auto conversation =
      start_conversation(bench.model, bench.access, bench.desk, "Be brief.", {});
  conversation->add_user("No tools here.");
  conversation->next({ToolUse::forbidden});
  EXPECT_EQ(bench.server.requests().at(0).max_tokens, 200U);
  EXPECT_EQ(bench.server.requests().at(0).effort, "low");
  EXPECT_EQ(bench.desk.reserved.at(0).output_tokens, 200U);
}

TEST(CompatibleServer, ThatWantsTheNewNameOfTheReplyLimitGetsIt) {
  ModelBench bench([](const ModelRequest& request) {
    return request.body.find("max_completion_tokens") != std::string::npos
               ? hello()
               : refusal("Use 'max_completion_tokens' instead.");
  });
  bench.start()->next();
  EXPECT_EQ(bench.server.requests().at(1).max_tokens, 8192U);
}

TEST(CompatibleServer, TellsItsWindowInItsOwnWay) {
  const std::vector<std::pair<std::string, std::string>> pages = {
      {"/v1/models",
       R"({"data":[{"id":"other","max_model_len":99},{"id":"tiny","max_model_len":10000}]})"},
      {"/v1/models", R"({"data":[{"id":"tiny","max_input_tokens":10000}]})"},
      {"/props", R"({"default_generation_settings":{"n_ctx":10000}})"},
      {"/api/ps", R"({"models":[{"name":"tiny:latest","context_length":10000}]})"}};
  for (const auto& page : pages) {
    ModelBench bench(by_step({hello()}), "compatible", {.pages = {page}});
    EXPECT_EQ(bench.start()->ceiling(), 4000U) << page.second;
    bench.model.context_window = 5000;
    bench.model.context_ceiling = 2000;
    EXPECT_EQ(bench.start()->ceiling(), 2000U);
    bench.model.window_open = bench.model.ceiling_open = true;
    EXPECT_EQ(bench.start()->ceiling(), 4000U);
  }
}

TEST(CompatibleServer, TellsItsPriceUnlessAPersonHas) {
  ModelBench bench(
      by_step({{.text = "Hello.", .usage = ScriptedUsage{100, 10, 50}}}), "compatible",
      {.pages = {{"/v1/models", R"({"data":[{"id":"tiny","pricing":{"prompt":"0.000004",
                       "completion":"0.00002","input_cache_read":"0.000001"}}]})"}}});
  EXPECT_EQ(bench.start()->next().cost.micro_usd, 300U);
  bench.model.price_open = true;
  EXPECT_EQ(bench.start()->next().cost.micro_usd, 200U + 50 + 200);
}

TEST(ProviderMemory, AsksOnceAndOnceMoreWhenTheModelHasBeenLoaded) {
  ProviderMemory memory;
  const Model model{"compatible/m"};
  std::uint32_t asked = 0;
  const auto window = [&] {
    return memory.facts(model, [&] { return ServerFacts{true, 4096 * asked++}; }).window;
  };
  EXPECT_EQ(window() + window(), 0U);
  memory.replied(model);
  EXPECT_EQ(window() + window(), 2 * 4096U);
}

// The server bills the most that it could: a token for each byte, all written to the cache, and a
// reply that fills its limit.
ModelScript costly_and_unreliable(unsigned seed, Spend& billed, const Price& price) {
  return [random = std::mt19937(seed), &billed, price](const ModelRequest& request) mutable {
    if (random() % 6 == 0) return refusal("busy", 503);
    auto reply = thinking(1 + (random() % 3));
    auto input = request.images.size() * 5000;
    for (const auto& message : request.messages) input += message.text.size() + 50;
    reply.usage = {input, request.max_tokens, 0, input};
    reply.reports_usage = random() % 5 != 0;
    if (random() % 6 == 0) reply.fault = StreamFault::cut;
    billed = cost_of({input, request.max_tokens, 0, input}, price);
    return reply;
  };
}

// Checks each request against what the server billed for it.
struct AuditingDesk : RecordingDesk {
  void reserve(const Spend& worst_case) override {
    audit_last_request();
    RecordingDesk::reserve(worst_case);
  }

  void audit_last_request() {
    const auto allowed = reserved.empty() ? Spend{} : reserved.back();
    EXPECT_TRUE(covers(amount(allowed), amount(std::exchange(billed, {}))));
  }

  Spend billed;
};

TEST_P(Provider, NoRequestCostsMoreThanWasReservedOrIsRefused) {
  const Price price{2, 10, 0.2, 2.5, 20'000, 2, 1.5};
  for (unsigned seed = 0; seed < 5; ++seed) {
    SCOPED_TRACE(seed);
    AuditingDesk desk;
    ModelBench bench(costly_and_unreliable(seed, desk.billed, price), GetParam());
    bench.model = {bench.model.name, "", 1'000'000, 400'000, price, 500};
    const auto conversation = start_conversation(bench.model, bench.access, desk, "Be brief.", {});
    conversation->add_user("hello");
    std::mt19937 random(seed);
    std::vector<std::string> ids;
    for (int count = 0; count < 10; ++count) {
      for (const auto& call : conversation->next().calls) {
        conversation->add_result(call, std::string(random() % 2000, 'x'),
                                 std::vector(random() % 4 == 0 ? 1U : 0U, picture()));
        ids.push_back(call.id);
      }
      if (random() % 3 == 0) conversation->rewrite_result(ids[random() % ids.size()], "(masked)");
    }
    desk.audit_last_request();
    EXPECT_THAT(bench.server.refusals(), IsEmpty());
  }
}

TEST(VendorsProtocols, ReasoningThatBreaksOffIsChargedInFullAndA500IsAnOutage) {
  for (const auto* provider : {"anthropic", "openai"}) {
    auto cut = thinking();
    cut.fault = StreamFault::cut;
    std::vector<ScriptedReply> replies(
        8, {.status = 500, .body = R"({"error":{"type":"api_error"}})"});
    replies.insert(replies.end(), {cut, hello()});
    ModelBench bench(in_order(replies), provider);
    EXPECT_EQ(bench.start()->next().text, "Hello.");
    EXPECT_EQ(bench.desk.charged.at(0).output_tokens, 8192U);
  }
}

// What the scripted server never sends, as the vendors' SDKs define it.
ScriptedReply stream_of(const std::vector<std::string>& events) {
  return {.body = fmt::format("data: {}\n\n", fmt::join(events, "\n\ndata: "))};
}

std::string block(int index, std::string_view json) {
  return fmt::format(R"({{"type":"content_block_start","index":{},"content_block":{}}})", index,
                     json);
}

ScriptedReply call_that_stops_for(std::string_view reason) {
  return stream_of(
      {block(0, R"({"type":"tool_use","id":"a","name":"look","input":{}})"),
       R"({"type":"an_event_of_next_year"})",
       fmt::format(R"({{"type":"message_delta","delta":{{"stop_reason":"{}"}}}})", reason)});
}

TEST(AnthropicMessages, ACallWithNoInputRunsOnlyIfTheReplyEndedForIt) {
  const auto calls_after = [](std::string_view reason) {
    return ModelBench(in_order({call_that_stops_for(reason), hello()}), "anthropic")
        .start()
        ->next()
        .calls;
  };
  EXPECT_THAT(calls_after("tool_use"), ElementsAre(ToolCall{"a", "look", "{}"}));
  for (const auto* reason :
       {"max_tokens", "model_context_window_exceeded", "refusal", "schema_enforcement_failed"}) {
    EXPECT_THAT(calls_after(reason), IsEmpty()) << reason;
  }
}

TEST(Refusal, IsToldFromAnAnswerInEachProtocol) {
  const std::vector<std::pair<std::string, ScriptedReply>> cases{
      {"anthropic", call_that_stops_for("refusal")},
      {"openai",
       stream_of({R"({"type":"response.completed","response":{"output":[)"
                  R"({"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}})"})},
      {"openai", stream_of({R"({"type":"response.incomplete","response":)"
                            R"({"incomplete_details":{"reason":"content_filter"}}})"})},
      {"compatible", stream_of({R"({"choices":[{"delta":{"refusal":"No."}}]})", "[DONE]"})},
      {"compatible", stream_of({R"({"choices":[{"finish_reason":"content_filter"}]})"})}};
  for (const auto& [provider, reply] : cases) {
    ModelBench bench(in_order({reply, hello()}), provider);
    EXPECT_TRUE(bench.start()->next({ToolUse::required}).refused) << reply.body;
    EXPECT_FALSE(bench.start()->next().refused);
  }
}

TEST(AnthropicMessages, LongArgumentsAreStreamedAtOnceUnlessAGatewayObjects) {
  ModelBench bench(
      in_order({refusal("tools.0.eager_input_streaming: Extra inputs are not permitted"), hello()}),
      "anthropic");
  bench.start()->next();
  EXPECT_THAT(bench.server.requests().at(0).body, HasSubstr(R"("eager_input_streaming":true)"));
  EXPECT_THAT(bench.server.requests().at(1).body, testing::Not(HasSubstr("eager")));
}

TEST(AnthropicMessages, RedactedAndEmptyThinkingGoesBackUnchangedAndInOrder) {
  const std::vector<std::string> blocks{R"({"type":"redacted_thinking","data":"opaque"})",
                                        R"({"type":"text","text":"One."})",
                                        R"({"type":"thinking","thinking":"","signature":"signed"})",
                                        R"({"type":"text","text":"Two."})"};
  const auto reply = anthropic_messages().reader();
  for (int index = 0; const auto& each : blocks) reply->read(block(index++, each));
  History history({}, "system", {}, 0);
  history.add_user("hello");
  history.add_reply(reply->parts(), "m", {});
  history.add_user("Go on.");
  EXPECT_THAT(anthropic_messages().write({history, "m", "m", 10}).json(),
              HasSubstr(json_array(blocks)));
}

TEST(OpenAiResponses, APhaseOutlivesMaskingAndAFlatErrorIsUnderstood) {
  ModelBench bench(in_order({thinking(), thinking(),
                             stream_of({R"({"type":"error","code":"context_length_exceeded"})"})}),
                   "openai");
  const auto conversation = bench.start();
  const auto first = step(*conversation);
  step(*conversation);
  conversation->rewrite_result(first.at(0), "(masked)");
  EXPECT_THROW(conversation->next(), ContextFull);
  EXPECT_THAT(bench.server.requests(), SizeIs(3));
  EXPECT_THAT(bench.server.requests().back().body, HasSubstr(R"("phase":"commentary")"));
}

TEST_P(Provider, SlotsThatFailTogetherCountOnceAndComeBackApart) {
  constexpr int slots = 8;
  std::latch all_sent(slots);
  ModelBench bench(
      [&](const ModelRequest&) {
        all_sent.arrive_and_wait();
        return ScriptedReply{.status = 529};
      },
      GetParam());
  bench.access.patience.first_backoff = bench.access.patience.longest_backoff = 10h;
  std::vector<RecordingDesk> desks(slots);
  {
    std::vector<std::jthread> threads;
    threads.reserve(slots);
    for (auto& desk : desks) {
      desk.stop_at = LogKind::warning;
      threads.emplace_back([&] {
        const auto conversation =
            start_conversation(bench.model, bench.access, desk, "Be brief.", {});
        conversation->add_user("hello");
        EXPECT_THROW(conversation->next(), Interrupted);
      });
    }
  }
  std::set<std::string> waits;
  std::vector<Hold> holds;
  for (const auto& desk : desks) {
    waits.insert(desk.entries.at(0).text);
    holds.insert(holds.end(), desk.holds.begin(), desk.holds.end());
  }
  EXPECT_THAT(holds, ElementsAre(Field(&Hold::remaining, 5h)));
  EXPECT_GT(waits.size(), slots / 2U);
}

TEST_P(Provider, AWaitThatOnlyTheErrorNamesIsObeyed) {
  for (const auto* error :
       {R"("type":"usage_limit_reached","resets_in_seconds":18000)",
        R"("code":"rate_limit_exceeded","message":"Please try again in 18000s.")",
        R"("code":"rate_limit_exceeded","message":"Please try again in 4h59m60s.")",
        R"("code":"429","message":"Rate limit is exceeded. Please retry after 18000 seconds.")"}) {
    ModelBench bench(
        by_step({{.status = 429, .body = fmt::format(R"({{"error":{{{}}}}})", error)}}),
        GetParam());
    bench.desk.stop_at = LogKind::warning;
    EXPECT_THROW(bench.start()->next(), Interrupted);
    EXPECT_THAT(bench.desk.holds, ElementsAre(Field(&Hold::remaining, 5h)));
  }
}

Model standby(const std::string& provider, const ScriptedModel& server) {
  return {provider + "/standby", server.url(), 100'000, 40'000, Price{1, 1}};
}

TEST_P(Provider, AnyFallbackTakesOverInMidContextAtItsOwnPrice) {
  for (const auto* other : providers) {
    const ScriptedReply limit{.status = 429, .headers = {{"Retry-After", "18000"}}};
    ModelBench bench(by_step({thinking(2), limit}), GetParam());
    const ScriptedModel second(by_step({thinking()}));
    bench.access.fallback = standby(other, second);
    const auto conversation = bench.start();
    step(*conversation);
    step(*conversation);
    const auto reply = conversation->next();

    EXPECT_EQ(reply.model, other + "/standby"s);
    EXPECT_EQ(reply.cost.micro_usd, reply.usage.input + reply.usage.output);
    EXPECT_THAT(bench.server.requests(), SizeIs(2));
    EXPECT_THAT(second.requests(), AllOf(SizeIs(2), Each(Field(&ModelRequest::authorization, ""))));
    EXPECT_EQ(second.requests().back().reasoning_blocks, 1U);
    EXPECT_THAT(second.refusals(), IsEmpty());
    EXPECT_THAT(bench.desk.logged(LogKind::warning), ElementsAre(HasSubstr("standby stands in")));
  }
}

TEST_P(Provider, TheMainModelTakesItsContextBackWhenTheOutageEnds) {
  const ScriptedModel second(by_step({thinking()}));
  ModelBench bench(
      [&](const ModelRequest& request) {
        return request.step() == 1 && second.requests().empty() ? refusal("down", 503) : thinking();
      },
      GetParam());
  bench.access.fallback = standby("anthropic", second);
  bench.access.patience.longest_backoff = 1min;
  const auto conversation = bench.start();
  step(*conversation);
  step(*conversation);
  ASSERT_THAT(second.requests(), SizeIs(1));
  EXPECT_GE(bench.server.requests().size(), 1U + 3);

  std::this_thread::sleep_for(bench.access.memory->health(bench.model.name).hold);
  EXPECT_EQ(conversation->next().model, bench.model.name);
  EXPECT_EQ(bench.server.requests().back().reasoning_blocks, 1U);
  EXPECT_THAT(bench.server.refusals(), IsEmpty());
}

TEST(Fallback, ThatIsSmallerGetsAFreshContextThatFitsIt) {
  ModelBench bench(by_step({thinking()}));
  const ScriptedModel second(by_step({thinking()}));
  bench.access.fallback = Model{"compatible/small", second.url(), 5000, 2000};
  const auto conversation = bench.start();
  step(*conversation, std::string(20'000, 'x'));
  bench.access.memory->obey({bench.model.name, 5h, "a usage limit"});

  EXPECT_THROW(conversation->next(), ContextFull);
  const auto fresh = bench.start();
  EXPECT_EQ(fresh->ceiling(), 2000U);
  EXPECT_EQ(fresh->next().model, "compatible/small");
  EXPECT_THAT(bench.desk.logged(LogKind::warning), Contains(HasSubstr("a usage limit")));
}

}  // namespace
}  // namespace afresh
