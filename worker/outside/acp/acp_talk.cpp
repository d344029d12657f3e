#include "worker/outside/acp/acp_talk.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "common/errors.h"
#include "common/rpc/rpc_peer.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "worker/outside/acp/acp_choices.h"
#include "worker/outside/acp/acp_updates.h"
#include "worker/outside/provider_complaint.h"

namespace afresh {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int protocol_version = 1;
constexpr int authentication_required = -32000;
constexpr int command_not_found = 127;

// Long enough for npx or uvx to fetch the agent.
constexpr Duration longest_opening = std::chrono::minutes(2);
// For a cancelled agent to tell what it spent.
constexpr Duration cancel_grace = std::chrono::seconds(2);
constexpr std::size_t quoted_bytes = 1000;
constexpr std::size_t ways_named = 6;

struct OpeningTimedOut : std::runtime_error {
  using std::runtime_error::runtime_error;  // The method.
};

// SDKs put an exception's text in the data, under a message of "Internal error".
std::string text_of(const RpcError& error) {
  auto detail = error.data.text();
  for (const auto* key : {"details", "message", "error"}) {
    if (detail.empty()) detail = error.data[key].text();
  }
  if (detail.empty()) detail = error.data.dump();
  std::string_view message = error.what();
  if (message == "Internal error" && !detail.empty()) return detail;
  if (constexpr std::string_view lead = "Internal error: "; message.starts_with(lead)) {
    message.remove_prefix(lead.size());
  }
  return detail.empty() ? std::string(message) : fmt::format("{}: {}", message, detail);
}

TalkEnd fault(std::string why) {
  return {.ending = TalkEnding::fault, .why = std::move(why)};
}

TalkEnd end_for_stop_reason(const std::string& reason) {
  if (reason == "end_turn") return {.ending = TalkEnding::answered};
  if (reason == "max_tokens") return fault("The agent reached its own limit on tokens.");
  if (reason == "max_turn_requests") return fault("The agent reached its own limit on steps.");
  if (reason == "refusal") return fault("The agent refused to go on.");
  if (reason == "cancelled") return fault("The agent cancelled its own turn.");
  return fault(fmt::format("The agent stopped for a reason that ACP does not know: \"{}\".",
                           headline(reason, limits::title_bytes)));
}

class AcpTalk {
 public:
  explicit AcpTalk(const Talk& talk)
      : talk_(talk),
        deadline_(Clock::now() + talk.timeout),
        updates_(talk.listener, talk.shell.secrets()),
        agent_(talk.shell.start(talk.command, Shell::Role::agent)),
        peer_(*agent_, {.request = [this](const RpcMessage& request) { return answer(request); },
                        .notification = [this](const RpcMessage& message) { hear(message); },
                        .junk = [this](std::string_view line) { updates_.take_junk(line); }}) {}

  TalkEnd hold() {
    auto end = converse_or_fail();
    updates_.flush();
    if (const auto errors = error_tail(); !errors.empty()) talk_.listener.observed(errors);
    end.answer = updates_.last_message();
    end.why = talk_.shell.secrets().masked(end.why);
    return end;
  }

 private:
  TalkEnd converse_or_fail() {
    try {
      return converse();
    } catch (const RpcError& error) {
      return end_after(error);
    } catch (const ChannelBroken& error) {
      return end_after(error);
    } catch (const OpeningTimedOut& error) {
      return fault(fmt::format("The agent did not answer {} within {}.{}", error.what(),
                               format_duration(opening_time()), what_it_printed()));
    }
  }

  TalkEnd converse() {
    // No capabilities: files and commands are the agent's own business, inside its sandbox.
    const auto greeting = open(
        "initialize",
        fmt::format(R"({{"protocolVersion":{},"clientCapabilities":{{}}}})", protocol_version));
    if (greeting["protocolVersion"].count() != protocol_version) {
      return fault(fmt::format("The agent speaks version {} of ACP, and afresh speaks version {}.",
                               greeting["protocolVersion"].count(), protocol_version));
    }
    greeted_ = true;
    ways_to_log_in_ = greeting["authMethods"].items();
    ways_to_log_in_.resize(std::min(ways_to_log_in_.size(), ways_named));
    const auto session = open_session();
    session_ = session["sessionId"].text();
    if (session_.empty()) return fault("The agent opened a session that has no id.");
    if (!talk_.model.empty()) {
      const auto choice = model_choice(session);
      const auto model = model_named(talk_.model, choice);
      if (!model) return fault(no_such_model(talk_.model, choice));
      open("session/set_config_option",
           fmt::format(R"({{"sessionId":{},"configId":{},"value":{}}})", json_quoted(session_),
                       json_quoted(choice["id"].text()), json_quoted(*model)));
    }
    if (talk_.prompt.empty()) return {.ending = TalkEnding::answered};
    try {
      return prompt();
    } catch (const Interrupted&) {
      cancel();
      updates_.flush();
      throw;
    }
  }

  [[nodiscard]] Duration opening_time() const { return std::min(talk_.timeout, longest_opening); }

  JsonValue open(const std::string& method, std::string_view params) {
    const auto deadline = deadline_ - talk_.timeout + opening_time();
    auto result = peer_.call(method, params, deadline, talk_.shell.stop());
    if (!result) throw OpeningTimedOut(method);
    return *std::move(result);
  }

  // Some agents use the key in their environment only once they are told to.
  JsonValue open_session() {
    const auto params = fmt::format(R"({{"cwd":{},"mcpServers":[]}})",
                                    json_quoted(fs::absolute(talk_.shell.directory()).string()));
    try {
      return open("session/new", params);
    } catch (const RpcError& error) {
      const auto accepted = [&](const JsonValue& way) { return takes_a_key(way) && log_in(way); };
      if (error.code != authentication_required) throw;
      if (std::ranges::none_of(ways_to_log_in_, accepted)) throw;
    }
    return open("session/new", params);
  }

  bool log_in(const JsonValue& way) {
    try {
      open("authenticate", fmt::format(R"({{"methodId":{}}})", json_quoted(way["id"].text())));
      return true;
    } catch (const RpcError&) {
      return false;
    }
  }

  TalkEnd prompt() {
    peer_.request("session/prompt",
                  fmt::format(R"({{"sessionId":{},"prompt":[{{"type":"text","text":{}}}]}})",
                              json_quoted(session_), json_quoted(talk_.prompt)));
    while (peer_.serve(deadline_, talk_.shell.stop())) {
      if (const auto result = peer_.result()) {
        updates_.take_usage((*result)["usage"]);
        return end_for_stop_reason((*result)["stopReason"].text());
      }
      // Many agents report their usage just before they end the turn, which then counts in full.
      if (talk_.listener.has_had_enough()) {
        return {.ending = cancel() == "end_turn" ? TalkEnding::answered : TalkEnding::cut};
      }
    }
    cancel();
    return {.ending = TalkEnding::timed_out};
  }

  // Returns the stop reason, if the agent gives one in time.
  std::string cancel() {
    cancelled_ = true;
    try {
      peer_.notify("session/cancel", fmt::format(R"({{"sessionId":{}}})", json_quoted(session_)));
      const auto result = peer_.await(Clock::now() + cancel_grace, {}).value_or(JsonValue());
      updates_.take_usage(result["usage"]);
      return result["stopReason"].text();
    } catch (const RpcError&) {
      return {};
    } catch (const ChannelBroken&) {
      return {};
    }
  }

  std::string answer(const RpcMessage& request) {
    if (request.method != "session/request_permission") {
      throw RpcError(rpc_code::method_not_found, "Method not found");
    }
    const auto options = request.body["options"];
    if (cancelled_) return permission_outcome(options, Leave::cancelled);
    if (request.body["toolCall"].is_object()) updates_.take_call(request.body["toolCall"]);
    return permission_outcome(options, talk_.may_use_tools ? Leave::given : Leave::refused);
  }

  void hear(const RpcMessage& message) {
    // What another session says, such as a subagent's, is not the answer.
    if (message.method == "session/update" && message.body["sessionId"].text() == session_) {
      updates_.take(message.body["update"]);
    }
  }

  [[nodiscard]] TalkEnd end_after(const RpcError& error) const {
    const auto text = excerpt(talk_.shell.secrets().masked(text_of(error)), quoted_bytes);
    const bool http_status = error.code >= 400 && error.code < 600;
    auto end = end_for_error(text, http_status ? static_cast<std::uint64_t>(error.code) : 0);
    // Some agents use this code, JSON-RPC's general "server error", for an outage too.
    if (error.code == authentication_required && end.ending != TalkEnding::outage) {
      return {.ending = TalkEnding::refused,
              .why = text + how_to_log_in(ways_to_log_in_, talk_.command.text)};
    }
    if (end.ending != TalkEnding::fault) return end;
    return fault(fmt::format("The agent answered with an error: {}{}", text,
                             greeted_ ? "" : "." + what_it_printed()));
  }

  [[nodiscard]] TalkEnd end_after(const ChannelBroken& error) const {
    if (agent_->exit_code() == command_not_found) {
      if (auto program = talk_.shell.missing_program(talk_.command.text, Shell::Role::agent)) {
        return {.ending = TalkEnding::missing, .why = *std::move(program)};
      }
    }
    if (const auto code = agent_->exit_code()) {
      const Finished finished{.exit_code = *code, .errors = error_tail()};
      if (auto end = find_provider_complaint(finished, talk_.prompt)) return *std::move(end);
    }
    return fault(fmt::format("The agent {}.{}", error.what(), what_it_printed()));
  }

  [[nodiscard]] std::string what_it_printed() const {
    std::string text;
    if (!greeted_) text += " Check that the command starts it in ACP mode.";
    if (!updates_.first_junk().empty()) text += "\nIt printed: " + updates_.first_junk();
    if (const auto errors = error_tail(); !errors.empty()) {
      text += "\n" + excerpt(errors, quoted_bytes);
    }
    return text;
  }

  [[nodiscard]] std::string error_tail() const {
    return valid_utf8(trimmed(talk_.shell.secrets().masked_piece(agent_->errors())));
  }

  const Talk& talk_;
  Deadline deadline_;
  AcpUpdates updates_;
  std::unique_ptr<Duplex> agent_;
  RpcPeer peer_;
  bool greeted_ = false;
  std::vector<JsonValue> ways_to_log_in_;
  std::string session_;
  bool cancelled_ = false;
};

}  // namespace

TalkEnd talk_over_acp(const Talk& talk) {
  return AcpTalk(talk).hold();
}

}  // namespace afresh
