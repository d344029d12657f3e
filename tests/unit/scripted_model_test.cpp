#include "tests/support/scripted_model.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <httplib.h>

#include <latch>
#include <thread>

namespace afresh {
namespace {

using testing::HasSubstr;

int post(const ScriptedModel& model, const std::string& body) {
  const auto url = model.url();
  httplib::Client client(url.substr(0, url.rfind('/')));
  client.set_read_timeout(300);
  const auto response = client.Post("/v1/chat/completions", body, "application/json");
  return response ? response->status : 0;
}

std::string request_with(const std::string& messages, const std::string& more = "") {
  return R"({"model":"m","stream":true,"messages":[{"role":"user","content":"hi"})" + messages +
         "]" + more + "}";
}

std::string call_with(const std::string& arguments) {
  return R"(,{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":")" +
         arguments + R"("}}]})";
}

TEST(ScriptedModel, RefusesWhatARealProviderWould) {
  const ScriptedModel model(by_step({{.text = "hello"}}));
  const std::string result = R"(,{"role":"tool","tool_call_id":"a","content":"ok"})";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"{", "parse error"},
      {request_with(",{\"role\":\"user\",\"content\":\"\xff\"}"), "UTF-8"},
      {R"({"stream":true,"messages":[]})", "model is missing"},
      {request_with(R"(,{"role":"robot","content":""})"), "unknown role"},
      {request_with(result), "unknown tool_call_id"},
      {request_with(call_with("{}") + R"(,{"role":"user","content":""})"), "not answered"},
      {request_with(call_with("{") + result), "not a JSON object"},
      {request_with("", R"(,"tools":[{"type":"function","function":{"name":"f",)"
                        R"("parameters":{"type":"object","required":["x"]}}}])"),
       "requires a property"}};
  for (const auto& [body, complaint] : cases) {
    ASSERT_EQ(post(model, body), 400) << body;
    EXPECT_THAT(model.refusals().back(), HasSubstr(complaint));
  }
  EXPECT_EQ(post(model, request_with(call_with("{}") + result)), 200);
  ASSERT_EQ(model.requests().size(), 1U);
  EXPECT_EQ(model.requests()[0].step(), 1U);
  EXPECT_EQ(model.requests()[0].last_text(), "ok");
}

TEST(ScriptedModel, ServesManyRequestsAtOnce) {
  constexpr int count = 40;
  std::latch all_arrived(count);
  const ScriptedModel model([&](const ModelRequest&) {
    all_arrived.arrive_and_wait();
    return ScriptedReply{.text = "hello"};
  });
  // TSan cannot see how the library guards its statics, so one request sets them up first.
  ASSERT_EQ(post(ScriptedModel(by_step({{.text = "hello"}})), request_with("")), 200);
  std::vector<std::jthread> clients(count);
  for (auto& client : clients) {
    client = std::jthread([&] { EXPECT_EQ(post(model, request_with("")), 200); });
  }
}

}  // namespace
}  // namespace afresh
