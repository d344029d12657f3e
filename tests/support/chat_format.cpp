#include "tests/support/chat_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>
#include <set>
#include <stdexcept>

namespace afresh {
namespace {

using nlohmann::json;

void require(bool condition, const std::string& complaint) {
  if (!condition) throw std::invalid_argument(complaint);
}

std::string read_tool(const json& tool) {
  require(tool.at("type") == "function", "a tool's type must be function");
  const auto name = tool.at("function").at("name").get<std::string>();
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  require(!name.empty() && name.size() <= 64 && std::ranges::all_of(name, allowed),
          "invalid tool name: " + name);
  const auto& schema = tool.at("function").at("parameters");
  require(schema.at("type") == "object", "the parameters of " + name + " must be an object");
  const auto properties = schema.value("properties", json::object());
  require(properties.is_object(), "the properties of " + name + " must be an object");
  for (const auto& required : schema.value("required", json::array())) {
    require(properties.contains(required.get<std::string>()),
            name + " requires a property that it does not have");
  }
  return name;
}

// `unanswered` holds the ids of the calls that still need a result.
ModelMessage read_message(const json& message, std::set<std::string>& unanswered) {
  const auto role = message.at("role").get<std::string>();
  if (role == "tool") {
    require(unanswered.erase(message.at("tool_call_id").get<std::string>()) == 1,
            "unknown tool_call_id");
  } else {
    require(role == "system" || role == "user" || role == "assistant", "unknown role: " + role);
    require(unanswered.empty(), "a tool call was not answered");
  }
  if (!message.contains("tool_calls")) return {role, message.at("content").get<std::string>()};

  require(role == "assistant" && !message.at("tool_calls").empty(), "misplaced tool_calls");
  for (const auto& call : message.at("tool_calls")) {
    const auto id = call.at("id").get<std::string>();
    require(!id.empty() && unanswered.insert(id).second, "a tool call needs an id of its own");
    const auto& function = call.at("function");
    require(!function.at("name").get<std::string>().empty(), "a tool call needs a name");
    require(json::parse(function.at("arguments").get<std::string>(), nullptr, false).is_object(),
            "a tool call's arguments are not a JSON object");
  }
  const auto content = message.value("content", json());
  return {role, content.is_null() ? "" : content.get<std::string>()};
}

// At least two pieces for all but the shortest text, each of whole characters.
std::vector<std::string> pieces(std::string_view text) {
  const auto size = std::max<std::size_t>(1, text.size() / 4);
  std::vector<std::string> result;
  while (!text.empty()) {
    auto end = std::min(size, text.size());
    while (end < text.size() && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) ++end;
    result.emplace_back(text.substr(0, end));
    text.remove_prefix(end);
  }
  return result;
}

std::string event(std::string_view data) {
  return fmt::format("data: {}\n\n", data);
}

std::string chunk(std::string_view delta, std::string_view finish_reason = "null") {
  return event(fmt::format(R"({{"choices":[{{"index":0,"delta":{},"finish_reason":{}}}]}})", delta,
                           finish_reason));
}

std::string usage_event(const ModelRequest& request, const ScriptedReply& reply) {
  auto bytes = reply.text.size();
  for (const auto& call : reply.calls) bytes += call.name.size() + call.arguments.size();
  const auto usage = reply.usage.value_or(ScriptedUsage{request.tokens(), 1 + bytes / 4});
  return event(
      fmt::format(R"({{"choices":[],"usage":{{"prompt_tokens":{},"completion_tokens":{}}}}})",
                  usage.input_tokens, usage.output_tokens));
}

}  // namespace

std::string json_string(std::string_view text) {
  return json(text).dump(-1, ' ', false, json::error_handler_t::replace);
}

ModelRequest read_chat_request(const std::string& body) {
  const auto root = json::parse(body);
  ModelRequest request{.body = body,
                       .model = root.value("model", ""),
                       .max_tokens = root.value("max_tokens", std::uint64_t{})};
  require(!request.model.empty(), "model is missing");
  require(root.value("stream", false), "this server only streams");
  require(root.value("max_tokens", 1) > 0, "max_tokens must be positive");
  if (root.contains("tools")) {
    require(!root.at("tools").empty(), "tools is empty");
    for (const auto& tool : root.at("tools")) request.tools.push_back(read_tool(tool));
  }
  std::set<std::string> unanswered;
  for (const auto& message : root.at("messages")) {
    request.messages.push_back(read_message(message, unanswered));
  }
  require(unanswered.empty(), "a tool call was not answered");
  require(!request.messages.empty() && request.messages.back().role != "assistant",
          "there is no message to reply to");
  return request;
}

std::vector<std::string> chat_events(const ModelRequest& request, const ScriptedReply& reply) {
  std::vector<std::string> events{chunk(R"({"role":"assistant","content":""})")};
  for (const auto& piece : pieces(reply.text)) {
    events.push_back(chunk(fmt::format(R"({{"content":{}}})", json_string(piece))));
  }
  for (std::size_t index = 0; index < reply.calls.size(); ++index) {
    events.push_back(
        chunk(fmt::format(R"({{"tool_calls":[{{"index":{0},"id":"call_{1}_{0}","type":"function",)"
                          R"("function":{{"name":{2},"arguments":""}}}}]}})",
                          index, request.step(), json_string(reply.calls[index].name))));
    for (const auto& piece : pieces(reply.calls[index].arguments)) {
      events.push_back(
          chunk(fmt::format(R"({{"tool_calls":[{{"index":{},"function":{{"arguments":{}}}}}]}})",
                            index, json_string(piece))));
    }
  }
  if (reply.fault != StreamFault::none) {
    events.pop_back();
    if (reply.fault == StreamFault::error) events.push_back(event(reply.error));
    return events;
  }
  const auto* const whole = reply.calls.empty() ? "stop" : "tool_calls";
  events.push_back(chunk("{}", json_string(reply.cut_short ? "length" : whole)));
  if (reply.reports_usage) events.push_back(usage_event(request, reply));
  events.push_back(event("[DONE]"));
  return events;
}

}  // namespace afresh
