#include "worker/model/model.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "tests/support/model_bench.h"

namespace afresh {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;
using testing::ThrowsMessage;

ScriptedReply hello() {
  return {.text = "Hello."};
}

ScriptedReply looking() {
  return {.text = "Let me see.", .calls = {{"look", R"({"at":"the café"})"}}};
}

ScriptedReply http_error(int status, std::string_view message) {
  return {.status = status, .body = R"({"error":{"message":)" + json_string(message) + "}}"};
}

ScriptedReply broken(StreamFault fault) {
  auto reply = looking();
  reply.fault = fault;
  return reply;
}

TEST(Model, ACallAndItsResultMakeARoundTrip) {
  ModelBench bench(by_step({looking(), hello()}));
  const auto conversation = bench.start();
  const auto reply = conversation->next();
  EXPECT_EQ(reply.text, "Let me see.");
  ASSERT_THAT(reply.calls, ElementsAre(ToolCall{"call_0_0", "look", R"({"at":"the café"})"}));
  conversation->add_result(reply.calls[0], "not UTF-8: \xff");
  EXPECT_EQ(conversation->next().text, "Hello.");
  const auto request = bench.server.requests().back();
  EXPECT_EQ(request.model, "tiny");
  EXPECT_TRUE(request.offers("look"));
  EXPECT_EQ(request.last_text(), "not UTF-8: \uFFFD");
}

TEST(Model, BrokenArgumentsReachTheCallerButNotTheHistory) {
  ModelBench bench(by_step({{.calls = {{"look", "{oops"}}}, hello()}));
  const auto conversation = bench.start();
  const auto call = conversation->next().calls.at(0);
  EXPECT_EQ(call.arguments, "{oops");
  conversation->add_result(call, "That was broken.");
  EXPECT_EQ(conversation->next().text, "Hello.");
}

TEST(Model, ACallThatTheOutputLimitCutIsDropped) {
  ModelBench bench(by_step({{.calls = {{"look", "{}"}, {"look", R"({"a)"}}, .cut_short = true}}));
  const auto reply = bench.start()->next();
  EXPECT_TRUE(reply.cut_short);
  EXPECT_THAT(reply.calls, SizeIs(1));
}

TEST(Model, AServerThatDoesNotStreamIsUnderstood) {
  ModelBench bench(
      by_step({{.body = "{\n\"choices\": [{\"message\": {\"content\": \"Hi\"}}]\n}"}}));
  EXPECT_EQ(bench.start()->next().text, "Hi");
}

TEST(ModelKeys, TheKeyGoesOnlyToTheAddressSetOnThisMachine) {
  ModelBench bench(by_step({hello()}));
  bench.model.base_url = bench.server.url() + "/";
  bench.start()->next();
  EXPECT_EQ(bench.server.requests().at(0).authorization, std::string("Bearer ") + ModelBench::key);

  const ScriptedModel other(by_step({hello()}));
  bench.model.base_url = other.url();
  bench.start()->next();
  EXPECT_EQ(other.requests().at(0).authorization, "");
}

TEST(ModelKeys, ARedirectIsNotFollowed) {
  const ScriptedModel other(by_step({hello()}));
  ModelBench bench(
      by_step({{.status = 307, .headers = {{"Location", other.url() + "/chat/completions"}}}}));
  EXPECT_THAT([&] { bench.start()->next(); }, ThrowsMessage<SettingsError>(HasSubstr("Redirects")));
  EXPECT_THAT(other.requests(), IsEmpty());
}

TEST(ModelKeys, AQuotedKeyReachesNoBodyLogOrError) {
  const std::string key = ModelBench::key;
  ModelBench bench(in_order({http_error(503, "busy for " + key),
                             {.text = key, .calls = {call::bash("echo " + key)}},
                             http_error(401, "wrong: " + key)}));
  const auto conversation = bench.start("my key is " + key);
  const auto call = conversation->next().calls.at(0);
  EXPECT_THAT(call.arguments, Not(HasSubstr(key)));
  conversation->add_result(call, key);
  EXPECT_THAT([&] { conversation->next(); },
              ThrowsMessage<SettingsError>(AllOf(HasSubstr("wrong: "), Not(HasSubstr(key)))));
  EXPECT_THAT(bench.server.requests().back().body, Not(HasSubstr(key)));
  EXPECT_THAT(bench.desk.logged(LogKind::warning), ElementsAre(Not(HasSubstr(key))));
}

TEST(ModelSettings, WhatWaitingCannotMendIsReportedAtOnceWithItsFix) {
  const std::vector<std::pair<ScriptedReply, std::string>> cases = {
      {http_error(401, "who are you"), "AFRESH_API_KEY"},
      {http_error(402, "pay"), "Add credit"},
      {{.status = 429, .body = R"({"error":{"code":"insufficient_quota"}})"}, "Add credit"},
      {http_error(404, "no such model"), "--model"},
      {{.status = 400, .body = R"([{"error":{"message":"API key not valid"}}])"}, "AFRESH_API_KEY"},
      {http_error(400, "tools need a parser"), "tools need a parser"},
      {{.fault = StreamFault::error, .error = R"({"error":{"code":402}})"}, "Add credit"},
      {{.body = "<html>Welcome</html>"}, "--base-url"}};
  for (const auto& [reply, fix] : cases) {
    ModelBench bench(by_step({reply}));
    EXPECT_THAT([&] { bench.start()->next(); }, ThrowsMessage<SettingsError>(HasSubstr(fix)));
    EXPECT_THAT(bench.server.requests(), SizeIs(1));
  }
}

TEST(ModelSettings, OtherProvidersAndMissingAddressesAreExplained) {
  for (const auto* name : {"anthropic/x", "openai/x", "x", "compatible/"}) {
    EXPECT_THAT([&] { require_reachable({.name = name}, {}, {}); },
                ThrowsMessage<SettingsError>(HasSubstr("compatible/NAME")));
  }
  EXPECT_THAT([] { require_reachable({.name = "compatible/x"}, {}, {}); },
              ThrowsMessage<SettingsError>(HasSubstr("--base-url")));
}

// A loopback port that is ours, and where nothing listens.
class DeadPort {
 public:
  DeadPort() {
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
    socklen_t size = sizeof address;
    EXPECT_EQ(::bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
    EXPECT_EQ(::getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
    url = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port)) + "/v1";
  }

  std::string url;

 private:
  Descriptor socket_{::socket(AF_INET, SOCK_STREAM, 0)};
};

TEST(ModelSettings, ReachingAModelSendsItNoRequest) {
  ModelBench bench(by_step({hello()}));
  require_reachable(bench.model, bench.access, {});
  EXPECT_THAT(bench.server.requests(), IsEmpty());
  EXPECT_THAT(bench.server.refusals(), IsEmpty());

  const DeadPort dead;
  bench.model.base_url = dead.url;
  EXPECT_THAT([&] { require_reachable(bench.model, bench.access, {}); },
              ThrowsMessage<SettingsError>(HasSubstr(dead.url)));
}

TEST(ModelOutages, AreWaitedOutAndCostNothing) {
  std::vector<ScriptedReply> replies(10, http_error(503, "busy"));
  for (const int status : {408, 409, 429, 500, 529}) replies.push_back(http_error(status, "no"));
  replies.push_back({.fault = StreamFault::error});
  replies.push_back(hello());
  ModelBench bench(in_order(replies));
  EXPECT_EQ(bench.start()->next().text, "Hello.");
  EXPECT_THAT(bench.desk.logged(LogKind::warning), AllOf(SizeIs(16), Each(HasSubstr("again in"))));
  EXPECT_THAT(bench.desk.charged, SizeIs(1));
}

TEST(ModelOutages, AServerThatIsDownIsWaitedForAtNoCost) {
  ModelBench bench(by_step({hello()}));
  const DeadPort dead;
  bench.model.base_url = dead.url;
  bench.desk.requests_allowed = 8;
  EXPECT_THROW(bench.start()->next(), Interrupted);
  EXPECT_THAT(bench.desk.logged(LogKind::warning), SizeIs(8));
  EXPECT_THAT(bench.desk.charged, IsEmpty());
}

TEST(ModelOutages, HalfACallIsPaidForAndNeverReturned) {
  for (const auto fault : {StreamFault::cut, StreamFault::stall, StreamFault::error}) {
    ModelBench bench(in_order({broken(fault), hello()}));
    if (fault == StreamFault::stall) bench.access.patience.stall = Duration(50);
    const auto reply = bench.start()->next();
    EXPECT_EQ(reply.text, "Hello.");
    EXPECT_THAT(reply.calls, IsEmpty());
    ASSERT_GE(bench.desk.charged.size(), 2U);
    EXPECT_GT(bench.desk.charged[0].output_tokens, 0U);
    EXPECT_EQ(bench.server.requests().at(0).body, bench.server.requests().at(1).body);
  }
}

TEST(ModelOutages, RetryAfterHoldsEverySlotUntilItIsStopped) {
  ModelBench bench(by_step({{.status = 429, .headers = {{"Retry-After", "18030"}}}}));
  bench.desk.stop_at = LogKind::warning;
  EXPECT_THROW(bench.start()->next(), Interrupted);
  bench.desk.stopper = {};
  EXPECT_THROW(bench.start()->next(), Interrupted);
  EXPECT_THAT(bench.desk.logged(LogKind::warning),
              ElementsAre(HasSubstr("again in 5h30s"), HasSubstr("still holds")));
  EXPECT_THAT(bench.server.requests(), SizeIs(1));
}

TEST(ModelOutages, AStopEndsARequestThatWouldNeverEnd) {
  const std::stop_source stopper;
  ModelBench bench([&](const ModelRequest&) {
    stopper.request_stop();
    return broken(StreamFault::stall);
  });
  bench.desk.stopper = stopper;
  bench.access.patience.first_output = bench.access.patience.stall = std::chrono::hours(1);
  EXPECT_THROW(bench.start()->next(), Interrupted);
  EXPECT_THAT(bench.desk.charged, SizeIs(1));
  EXPECT_THAT(bench.desk.logged(LogKind::warning), IsEmpty());
}

TEST(ModelOutages, ARequestThatAlwaysFailsEndsItsContext) {
  const std::vector<std::pair<ScriptedReply, std::size_t>> cases = {
      {http_error(500, "Failed to parse tool call arguments as JSON"), 3},
      {http_error(500, "oops"), 6},
      {{.body = "data: {not json}\n\n"}, 3},
      {{.text = std::string(2'000'000, 'x')}, 3}};
  for (const auto& [reply, tries] : cases) {
    ModelBench bench(by_step({reply}));
    EXPECT_THROW(bench.start()->next(), ContextFull);
    EXPECT_THAT(bench.server.requests(), SizeIs(tries));
  }
}

}  // namespace
}  // namespace afresh
