// ACP agents that misbehave, or use the protocol's corners. tests/sdks has one that behaves.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <csignal>

#include "common/errors.h"
#include "worker/outside/acp/acp_talk.h"

namespace afresh {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr std::string_view key = "fake-key-0123456789abcdef";

// `hear` reads a message into the file "heard", and `reply` answers the last request.
constexpr std::string_view words = R"(
hear() { read -r line || exit; echo "$line" >>heard; [[ $line =~ \"id\":([0-9]+) ]] && id=${BASH_REMATCH[1]}; }
send() { echo "{\"jsonrpc\":\"2.0\",$1}"; }
reply() { send "\"id\":$id,\"result\":$1"; }
fail() { send "\"id\":$id,\"error\":$1"; }
update() { send '"method":"session/update","params":{"sessionId":"'${2:-s}'","update":{"sessionUpdate":'"$1}}"; }
say() { update '"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}' $2; }
ask() { send '"id":"q","method":"'$1'","params":'"$2"; hear; }
open() { hear; reply '{"protocolVersion":1}'; hear; reply '{"sessionId":"s"}'; hear; }
end() { reply '{"stopReason":"'${1:-end_turn}'"'"$2}"; }
)";

struct Heard : TalkListener {
  void said(std::string_view text) override { events.push_back(fmt::format("said {}", text)); }
  void called(std::string_view tool, std::string_view input) override {
    events.push_back(fmt::format("called {} {}", tool, input));
    if (tool == "stop") stopper.request_stop();
  }
  void observed(std::string_view output) override {
    events.push_back(fmt::format("saw {}", output));
  }
  void spent(const Spend& in_all) override { spend = in_all; }
  void filled(std::uint64_t used, std::uint64_t window) override { full = used > window / 2; }
  [[nodiscard]] bool has_had_enough() const override { return full; }

  std::vector<std::string> events;
  Spend spend{};
  bool full = false;
  std::stop_source stopper;
};

class AcpTalks : public testing::Test {
 protected:
  TalkEnd run(const std::string& command) {
    const Environment machine{{"PATH", "/usr/bin:/bin"}, {"OPENAI_API_KEY", std::string(key)}};
    Shell shell({.directory = folder.path(), .machine = machine, .secrets = Secrets(machine)},
                listener.stopper.get_token());
    return talk_over_acp({.shell = shell,
                          .command = {command},
                          .prompt = prompt,
                          .timeout = timeout,
                          .may_use_tools = may_use_tools,
                          .listener = listener,
                          .model = model});
  }

  TalkEnd talk(std::string_view script) {
    listener.events.clear();
    return run(fmt::format("{}{}", words, script));
  }

  [[nodiscard]] std::string heard() const { return read_file(folder.path() / "heard"); }

  TemporaryFolder folder;
  Heard listener;
  std::string prompt = "Do it.";
  Duration timeout = 60s;
  bool may_use_tools = true;
  std::string model;
};

TEST_F(AcpTalks, PiecesBecomeWholeEventsAndTheLastMessageIsTheAnswer) {
  const auto end = talk(R"(echo Welcome; open; say Let; say ' me look.'
    update '"tool_call","toolCallId":"1","kind":"execute","title":"Terminal","rawInput":{}'
    update '"tool_call_update","toolCallId":"1","title":"ls","rawInput":{"c":"ls"},"rawOutput":"no"'
    update '"tool_call_update","toolCallId":"1","status":"failed"'
    update '"of_the_future"'; say 'Key: fake-key-01'; say 'A subagent.' other; say 23456789abcdef
    update '"agent_thought_chunk","content":{"type":"text","text":"Hm."}'; end)");
  EXPECT_EQ(end.ending, TalkEnding::answered);
  EXPECT_THAT(end.answer, testing::AllOf(testing::StartsWith("Key: "), Not(HasSubstr("fake-key"))));
  EXPECT_THAT(listener.events, ElementsAre("saw Welcome", "said Let me look.", "called execute ls",
                                           "saw Failed. no", "said Key: [masked]", "said Hm."));
}

TEST_F(AcpTalks, FilesAndTerminalsAreNeitherOfferedNorServed) {
  talk(
      R"(open; ask fs/write_text_file '{"path":"'$PWD'/x","content":""}'; ask terminal/create '{}'; end)");
  EXPECT_THAT(heard(), HasSubstr(R"("clientCapabilities":{})"));
  EXPECT_THAT(heard(), testing::ContainsRegex("-32601.*\n.*-32601"));
  EXPECT_FALSE(fs::exists(folder.path() / "x"));
}

TEST_F(AcpTalks, TheSchedulerIsRefusedWhatItAsksFor) {
  may_use_tools = false;
  talk(R"(open; yes='{"optionId":"y","kind":"allow_once"}'
    ask session/request_permission '{"options":['$yes',{"optionId":"n","kind":"reject_once"}]}'
    ask session/request_permission '{"options":['$yes']}'; end)");
  EXPECT_THAT(heard(), testing::ContainsRegex(R"re("optionId":"n".*"outcome":"cancelled")re"));
}

TEST_F(AcpTalks, WithNoPromptItOnlyOpensASession) {
  prompt.clear();
  EXPECT_EQ(talk("open").ending, TalkEnding::answered);
  EXPECT_THAT(heard(), Not(HasSubstr("session/prompt")));
}

TEST_F(AcpTalks, TheModelIsOneThatTheSessionOffers) {
  const auto* script = R"(hear; reply '{"protocolVersion":1}'; hear
    group='{"group":"g","options":[{"value":"s-1","name":"Small"},{"value":"l-1","name":"Large"}]}'
    reply '{"sessionId":"s","configOptions":[{"id":"m","category":"model","options":['$group']}]}'
    hear; reply '{}'; hear; end)";
  model = "Large";
  EXPECT_EQ(talk(script).ending, TalkEnding::answered);
  EXPECT_THAT(heard(), HasSubstr(R"("configId":"m","value":"l-1")"));
  model = "huge";
  EXPECT_THAT(talk(script).why, HasSubstr("one of: s-1, l-1."));
  EXPECT_THAT(talk("open").why, HasSubstr("no choice of model"));
}

TEST_F(AcpTalks, TokensAreCountedOnceHoweverTheAgentDividesThem) {
  for (const auto* usage :
       {R"("inputTokens":100,"outputTokens":30,"cachedReadTokens":60,"thoughtTokens":10)",
        R"("inputTokens":40,"outputTokens":30,"cachedReadTokens":60,"thoughtTokens":10)",
        R"("inputTokens":100,"outputTokens":20,"cachedReadTokens":60,"thoughtTokens":10)",
        R"("inputTokens":40,"outputTokens":20,"cachedReadTokens":60,"thoughtTokens":10)"}) {
    talk(fmt::format(R"(open
      update '"usage_update","used":1,"size":9,"cost":{{"amount":0.5,"currency":"USD"}}'
      update '"usage_update","used":1,"size":9,"cost":{{"amount":80,"currency":"JPY"}}'
      end end_turn ',"usage":{{"totalTokens":130,{}}}')",
                     usage));
    EXPECT_EQ(listener.spend, (Spend{100, 30, 500'000})) << usage;
  }
}

TEST_F(AcpTalks, ATurnThatEndsAsTheContextFillsStillCounts) {
  const std::string fill = R"(open; say Done; update '"usage_update","used":9,"size":10'; hear;)";
  EXPECT_EQ(talk(fill + "end cancelled").ending, TalkEnding::cut);
  listener.full = false;
  EXPECT_EQ(talk(fill + "end").ending, TalkEnding::answered);
}

TEST_F(AcpTalks, AStopCancelsTheTurnAndGrantsNothingMore) {
  EXPECT_THROW(talk(R"(open; update '"tool_call","toolCallId":"1","name":"stop"'; hear
    ask session/request_permission '{"options":[{"optionId":"y","kind":"allow_once"}]}'
    end cancelled)"),
               Interrupted);
  EXPECT_THAT(heard(), testing::ContainsRegex(R"(session/cancel.*"outcome":"cancelled")"));
}

TEST_F(AcpTalks, AnAgentThatHangsIsEndedWithAllThatItStarted) {
  timeout = 3s;
  const auto end = talk(R"(setsid sleep 600 & echo $! >pid; open; say Half; wait)");
  EXPECT_EQ(end.ending, TalkEnding::timed_out);
  EXPECT_EQ(end.answer, "Half");
  EXPECT_NE(::kill(std::stoi(read_file(folder.path() / "pid")), 0), 0);
}

TEST_F(AcpTalks, AProgramThatSpeaksNoAcpIsToldApartFromAMissingOne) {
  EXPECT_EQ(run("no-such-agent --acp").ending, TalkEnding::missing);
  timeout = 100ms;
  EXPECT_THAT(run("cat >/dev/null").why,
              testing::AllOf(HasSubstr("did not answer initialize"), HasSubstr("ACP mode")));
}

TEST_F(AcpTalks, EachFaultIsNamed) {
  for (const auto& [script, why] : std::vector<std::pair<std::string, std::string>>{
           {"open; echo Traceback >&2; exit 3", "exited with 3.\nTraceback"},
           {"echo 'usage: agent'; exit 2", "It printed: usage: agent"},
           {"open; yes junk", "lines that are not ACP"},
           {"open; cat /dev/zero", "printed a line of more than"},
           {R"sh(open; yes "$(say $(printf %09999d))")sh", "wrote a message of more than"},
           {R"sh(open; yes "$(update '"plan"')")sh", "more than 20000 steps"},
           {R"(hear; reply '{"protocolVersion":2}')", "speaks version 2"},
           {R"(hear; reply '{"protocolVersion":1}'; hear; reply '[]')", "has no id"},
           {R"(open; fail '{"code":-32603,"message":"Internal error","data":{"details":"Oops"}}')",
            "an error: Oops"},
           {"open; end max_tokens", "limit on tokens"},
           {"open; end max_turn_requests", "limit on steps"},
           {"open; end refusal", "refused"},
           {"open; end bored", "\"bored\""}}) {
    const auto end = talk(script);
    EXPECT_EQ(end.ending, TalkEnding::fault) << script;
    EXPECT_THAT(end.why, HasSubstr(why));
    EXPECT_LT(listener.events.size(), 30U) << script;
  }
}

TEST_F(AcpTalks, AnOutageAndALostLoginAreNoFaults) {
  const auto failing = [&](int code, std::string_view message) {
    return talk(fmt::format(R"(open; fail '{{"code":{},"message":"{}"}}')", code, message)).ending;
  };
  EXPECT_EQ(failing(-32603, "Internal error: API Error: 529 Overloaded"), TalkEnding::outage);
  EXPECT_EQ(failing(429, "Rate limit exceeded. Try again later."), TalkEnding::outage);
  EXPECT_EQ(failing(-32000, "Authentication required"), TalkEnding::refused);
  EXPECT_EQ(talk("echo 'Loaded cached credentials.' >&2; exit 1").ending, TalkEnding::fault);
  EXPECT_EQ(talk("echo 'Not logged in.' >&2; exit 1").ending, TalkEnding::refused);
}

}  // namespace
}  // namespace afresh
