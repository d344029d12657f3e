// OpenAI's Responses. Nothing is stored there, so each request holds the whole conversation.

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "common/text/json_member.h"
#include "common/text/text.h"
#include "worker/model/protocol.h"

namespace afresh {
namespace {

using Kind = ReplyPart::Kind;
using Role = HistoryMessage::Role;

// An item that has its id is refused without the reasoning that came before it, so the id is
// sealed too. Ids and echoes are members with a comma before them.
std::string item_of(const ReplyPart& part, bool own) {
  auto sealed = own ? part.sealed : "";
  const auto echo = own ? part.echo : "";
  if (part.kind == Kind::reasoning) return sealed;
  if (part.kind == Kind::call) {
    return fmt::format(R"({{"type":"function_call","call_id":{},"name":{},"arguments":{}{}}})",
                       json_quoted(part.call.id), json_quoted(part.call.name),
                       json_quoted(part.call.arguments), sealed);
  }
  if (sealed.empty()) {
    return part.text.empty() ? ""
                             : fmt::format(R"({{"role":"assistant","content":{}{}}})",
                                           json_quoted(part.text), echo);
  }
  return fmt::format(R"({{"type":"message","role":"assistant","status":"completed","content":)"
                     R"([{{"type":"output_text","text":{},"annotations":[]}}]{}{}}})",
                     json_quoted(part.text), echo, sealed);
}

std::string result_item(const HistoryMessage& message) {
  std::vector<std::string> parts{
      fmt::format(R"({{"type":"input_text","text":{}}})", message.quoted)};
  for (const auto& image : message.images) {
    // By default the newest models do not shrink an image, and its tokens have no bound.
    parts.push_back(fmt::format(R"({{"type":"input_image","detail":"high","image_url":{}}})",
                                json_quoted(image.data_url())));
  }
  return fmt::format(R"({{"type":"function_call_output","call_id":{},"output":{}}})",
                     json_quoted(message.call_id),
                     message.images.empty() ? message.quoted : json_array(parts));
}

// Never empty, as a reply always says something.
std::string items_of_reply(const HistoryMessage& message, bool own) {
  std::string items;
  for (const auto& part : message.parts) {
    if (const auto item = item_of(part, own); !item.empty()) add_item(items, {item});
  }
  return items;
}

std::string input_of(const Prompt& prompt) {
  std::string items = "[";
  for (const auto& message : prompt.history.messages()) {
    if (message.role == Role::user) {
      add_item(items, {R"({"role":"user","content":)", message.quoted, "}"});
    } else if (message.role == Role::result) {
      add_item(items, {result_item(message)});
    } else {
      add_item(items, {message.reply_for(prompt.reader, items_of_reply)});
    }
  }
  items += ']';
  return items;
}

std::string tools_of(const History& history) {
  std::vector<std::string> tools;
  for (const auto& tool : history.tools()) {
    tools.push_back(fmt::format(
        R"({{"type":"function","name":{},"description":{},"parameters":{},"strict":false}})",
        json_quoted(tool.name), json_quoted(tool.description), tool.parameters));
  }
  return json_array(tools);
}

std::string tool_choice(const Turn& turn) {
  if (turn.tools == ToolUse::forbidden) return R"("none")";
  if (turn.tool.empty()) return R"("required")";
  return fmt::format(R"({{"type":"function","name":{}}})", json_quoted(turn.tool));
}

// Requests are routed to caches by their start, which all slots share. A key for each conversation
// keeps them from crowding each other out.
std::string cache_key(const History& history) {
  const auto& first =
      history.messages().empty() ? history.quoted_system() : history.messages()[0].quoted;
  return fmt::format(R"("afresh-{:016x}")", std::hash<std::string>{}(first));
}

RequestBody write(const Prompt& prompt) {
  RequestBody body(prompt);
  body.add("model", json_quoted(prompt.model));
  body.add("stream", "true");
  body.add("store", "false");
  if (!prompt.history.tools().empty()) body.add("tools", tools_of(prompt.history));
  body.add("instructions", prompt.history.quoted_system());
  body.add("input", input_of(prompt));
  body.add("max_output_tokens", std::to_string(prompt.max_output));
  body.offer("include", R"(["reasoning.encrypted_content"])");
  body.offer("prompt_cache_key", cache_key(prompt.history));
  if (!prompt.effort.empty()) {
    body.add("reasoning", fmt::format(R"({{"effort":{}}})", json_quoted(prompt.effort)));
  }
  if (prompt.turn.tools != ToolUse::free) body.offer("tool_choice", tool_choice(prompt.turn));
  if (const auto& heat = prompt.turn.temperature) body.offer("temperature", fmt::to_string(*heat));
  return body;
}

std::string member_of(const JsonValue& item, const std::string& name) {
  return item[name].is_text() ? json_member(name, item[name].dump()) : "";
}

std::string text_of(const JsonValue& parts) {
  std::string text;
  for (const auto& part : parts.items()) text += part["text"].text() + part["refusal"].text();
  return text;
}

bool holds_refusal(const JsonValue& item) {
  return std::ranges::any_of(item["content"].items(), [](const JsonValue& part) {
    return part["type"].text() == "refusal";
  });
}

class ResponsesReply final : public ReplyReader {
 public:
  void read(std::string_view data) override {
    if (state_.over) return;
    if (data == "[DONE]") {
      state_.over = true;
      return;
    }
    const auto event = JsonValue::parse(valid_utf8(data));
    const auto type = event["type"].text();
    state_.output_bytes += event["delta"].text().size() + event["item"]["name"].text().size();
    state_.reasons_unseen = state_.reasons_unseen || event["item"]["type"].text() == "reasoning";
    if (type == "response.output_item.done") {
      items_.push_back(event["item"]);
    } else if (type == "response.completed" || type == "response.incomplete" ||
               type == "response.failed") {
      end(event["response"], type.substr(type.find('.') + 1));
    } else if (event["object"].text() == "response") {
      end(event, event["status"].text());
    } else if (type == "error" || event["error"].present()) {
      state_.error = data;
    }
    state_.unreadable = !event.is_object();
    state_.over = state_.whole || state_.unreadable || !state_.error.empty();
  }

  const ReplyState& state() const override { return state_; }

  std::vector<ReplyPart> parts() const override {
    std::vector<ReplyPart> parts;
    bool reasoned = false;
    for (const auto& item : items_) {
      const auto type = item["type"].text();
      const auto id = reasoned ? member_of(item, "id") : "";
      if (type == "reasoning") {
        // Without its content, it would be looked up among the stored ones.
        reasoned = item["encrypted_content"].is_text();
        parts.push_back({.kind = Kind::reasoning, .sealed = reasoned ? item.dump() : ""});
      } else if (type == "message") {
        parts.push_back(
            {.text = text_of(item["content"]), .echo = member_of(item, "phase"), .sealed = id});
      } else if (type == "function_call" && item["status"].text() != "incomplete") {
        parts.push_back(
            {.kind = Kind::call,
             .call = {item["call_id"].text(), item["name"].text(), item["arguments"].text()},
             .sealed = id});
      }
    }
    if (state_.cut_short) drop_half_call(parts);
    return parts;
  }

 private:
  void end(const JsonValue& response, const std::string& status) {
    const auto usage = response["usage"];
    if (const auto input = usage["input_tokens"].count(); input > 0) {
      const auto details = usage["input_tokens_details"];
      state_.usage = {input, usage["output_tokens"].count(), details["cached_tokens"].count(),
                      details["cache_write_tokens"].count()};
    }
    // Some gateways give the items only here, and others only before.
    if (auto all = response["output"].items(); all.size() > items_.size()) items_ = std::move(all);
    state_.cut_short = status == "incomplete";
    state_.refused = response["incomplete_details"]["reason"].text() == "content_filter" ||
                     std::ranges::any_of(items_, holds_refusal);
    state_.whole = status == "completed" || status == "incomplete";
    if (state_.whole) return;
    state_.error = response["error"].present() ? response["error"].dump() : "the response failed";
  }

  ReplyState state_;
  std::vector<JsonValue> items_;
};

std::unique_ptr<ReplyReader> reader() {
  return std::make_unique<ResponsesReply>();
}

}  // namespace

const Protocol& openai_responses() {
  static constexpr Protocol protocol{.provider = "openai",
                                     .key_variable = "OPENAI_API_KEY",
                                     .address_variable = "OPENAI_BASE_URL",
                                     .own_address = "https://api.openai.com/v1",
                                     .path = "/responses",
                                     .tool_choice_keeps_cache = true,
                                     .write = write,
                                     .reader = reader};
  return protocol;
}

}  // namespace afresh
