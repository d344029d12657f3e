// Anthropic's Messages.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "common/text/text.h"
#include "worker/model/protocol.h"

namespace afresh {
namespace {

using Kind = ReplyPart::Kind;
using Role = HistoryMessage::Role;

// A request may hold four: one after the system prompt, and those of History::cache_marks().
constexpr std::string_view cache_mark = R"(,"cache_control":{"type":"ephemeral"})";

std::string text_block(std::string_view quoted, std::string_view mark = {}) {
  return fmt::format(R"({{"type":"text","text":{}{}}})", quoted, mark);
}

// Another model may have made the id up, of characters that are refused here.
std::string quoted_id(std::string id) {
  std::ranges::replace_if(
      id, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return json_quoted(id);
}

std::string result_block(const HistoryMessage& message, std::string_view mark) {
  std::vector<std::string> blocks{text_block(message.quoted)};
  for (const auto& image : message.images) {
    blocks.push_back(fmt::format(
        R"({{"type":"image","source":{{"type":"base64","media_type":{},"data":"{}"}}}})",
        json_quoted(image.media_type), image.base64));
  }
  return fmt::format(R"({{"type":"tool_result","tool_use_id":{},"content":{}{}}})",
                     quoted_id(message.call_id),
                     message.images.empty() ? message.quoted : json_array(blocks), mark);
}

std::string reply_blocks(const HistoryMessage& message, bool own) {
  std::string blocks;
  for (const auto& part : message.parts) {
    if (part.kind == Kind::call) {
      add_item(blocks, {R"({"type":"tool_use","id":)", quoted_id(part.call.id), R"(,"name":)",
                        json_quoted(part.call.name), R"(,"input":)", part.call.arguments, "}"});
    } else if (part.kind == Kind::text && !trimmed(part.text).empty()) {
      add_item(blocks, {text_block(json_quoted(part.text))});
    } else if (own && !part.sealed.empty()) {
      add_item(blocks, {part.sealed});
    }
  }
  return blocks;
}

// All that stands between two replies is one message from the user.
std::string messages_of(const Prompt& prompt) {
  const auto& history = prompt.history.messages();
  const auto marks = prompt.history.cache_marks(!prompt.turn.last);
  std::string messages = "[";
  std::string blocks;
  for (std::size_t index = 0; index < history.size(); ++index) {
    const auto& message = history[index];
    const auto mark = marks.contains(index) ? cache_mark : "";
    const bool reply = message.role == Role::reply;
    if (reply) {
      add_item(blocks, {message.reply_for(prompt.reader, reply_blocks)});
    } else {
      add_item(blocks, {message.role == Role::user ? text_block(message.quoted, mark)
                                                   : result_block(message, mark)});
    }
    if (index + 1 < history.size() && (history[index + 1].role == Role::reply) == reply) continue;
    add_item(messages,
             {R"({"role":")", reply ? "assistant" : "user", R"(","content":[)", blocks, "]}"});
    blocks.clear();
  }
  messages += ']';
  return messages;
}

// Unless it is eager, the server holds back a long argument, which looks like a stall.
std::string tools_of(const History& history, bool eager) {
  std::vector<std::string> tools;
  for (const auto& tool : history.tools()) {
    tools.push_back(fmt::format(R"({{"name":{},"description":{},"input_schema":{}{}}})",
                                json_quoted(tool.name), json_quoted(tool.description),
                                tool.parameters, eager ? R"(,"eager_input_streaming":true)" : ""));
  }
  return json_array(tools);
}

std::string tool_choice(const Turn& turn) {
  if (turn.tools == ToolUse::forbidden) return R"({"type":"none"})";
  if (turn.tool.empty()) return R"({"type":"any"})";
  return fmt::format(R"({{"type":"tool","name":{}}})", json_quoted(turn.tool));
}

// This version of the protocol takes no temperature.
RequestBody write(const Prompt& prompt) {
  RequestBody body(prompt);
  body.add("model", json_quoted(prompt.model));
  body.add("stream", "true");
  if (!prompt.history.tools().empty()) {
    body.add("tools", tools_of(prompt.history, body.may_use("eager_input_streaming")));
  }
  body.add("system", json_array({text_block(prompt.history.quoted_system(), cache_mark)}));
  body.add("messages", messages_of(prompt));
  body.add("max_tokens", std::to_string(prompt.max_output));
  if (prompt.turn.tools != ToolUse::free) body.offer("tool_choice", tool_choice(prompt.turn));
  if (!prompt.effort.empty()) {
    body.offer("thinking", R"({"type":"adaptive"})");
    body.add("output_config", fmt::format(R"({{"effort":{}}})", json_quoted(prompt.effort)));
  }
  return body;
}

class MessagesReply final : public ReplyReader {
 public:
  void read(std::string_view data) override {
    if (state_.over) return;
    const auto event = JsonValue::parse(valid_utf8(data));
    const auto type = event["type"].text();
    if (type == "error" || event["error"].present()) {
      state_.error = data;
    } else if (type == "message_start") {
      read_usage(event["message"]["usage"]);
    } else if (type == "content_block_start") {
      start_block(event["index"].count(), event["content_block"]);
    } else if (type == "content_block_delta") {
      read_delta(event["index"].count(), event["delta"]);
    } else if (type == "message_delta") {
      end(event["delta"], event["usage"]);
    } else if (type == "message") {
      for (const auto& block : event["content"].items()) start_block(blocks_.size(), block);
      end(event, event["usage"]);
    }
    state_.unreadable = state_.unreadable || !event.is_object();
    const bool failed = state_.unreadable || !state_.error.empty();
    state_.over = failed || type == "message_stop";
    state_.whole = !failed && !stop_reason_.empty();
  }

  const ReplyState& state() const override { return state_; }

  std::vector<ReplyPart> parts() const override {
    if (state_.refused) return {{.text = "(The model refused to go on.)"}};
    std::vector<ReplyPart> parts;
    for (const auto& [index, block] : blocks_) {
      const auto type = block.start["type"].text();
      if (type == "text") {
        parts.push_back({.text = block.text});
      } else if (type == "tool_use") {
        parts.push_back(call_of(block));
      } else if (type == "redacted_thinking") {
        parts.push_back({.kind = Kind::reasoning, .sealed = block.start.dump()});
      } else if (type == "thinking") {
        parts.push_back(thinking_of(block));
      }
    }
    if (state_.cut_short) drop_half_call(parts);
    return parts;
  }

 private:
  struct Block {
    JsonValue start{};
    std::string text{};  // Or thinking, or a call's input.
    std::string signature{};
  };

  static ReplyPart call_of(const Block& block) {
    // A streamed call starts with {}, which says nothing of whether more was to come.
    const auto input = block.start["input"];
    const bool given_whole = block.text.empty() && !input.members().empty();
    return {.kind = Kind::call,
            .call = {block.start["id"].text(), block.start["name"].text(),
                     given_whole ? input.dump() : block.text}};
  }

  static ReplyPart thinking_of(const Block& block) {
    ReplyPart part{.kind = Kind::reasoning};
    if (block.signature.empty()) return part;
    part.sealed = fmt::format(R"({{"type":"thinking","thinking":{},"signature":{}}})",
                              json_quoted(block.text), json_quoted(block.signature));
    return part;
  }

  void start_block(std::uint64_t index, const JsonValue& start) {
    blocks_[index] = {.start = start};
    state_.output_bytes += start["name"].text().size();
    state_.reasons_unseen = state_.reasons_unseen || start["type"].text().ends_with("thinking");
    read_delta(index, start);
  }

  void read_delta(std::uint64_t index, const JsonValue& delta) {
    const auto block = blocks_.find(index);
    if (block == blocks_.end()) {
      state_.unreadable = true;
      return;
    }
    const auto text =
        delta["text"].text() + delta["thinking"].text() + delta["partial_json"].text();
    block->second.text += text;
    block->second.signature += delta["signature"].text();
    state_.output_bytes += text.size();
  }

  void end(const JsonValue& ending, const JsonValue& usage) {
    read_usage(usage);
    if (ending["stop_reason"].is_text()) stop_reason_ = ending["stop_reason"].text();
    state_.cut_short =
        stop_reason_ == "max_tokens" || stop_reason_ == "model_context_window_exceeded";
    state_.refused = stop_reason_ == "refusal";
    if (stop_reason_ == "schema_enforcement_failed") state_.unreadable = true;
  }

  // Later values replace earlier ones, and the three kinds of input are counted apart.
  void read_usage(const JsonValue& usage) {
    for (const auto& [name, value] : usage.members()) {
      if (value.number()) counts_[name] = value.count();
    }
    const auto read = counts_["cache_read_input_tokens"];
    const auto written = counts_["cache_creation_input_tokens"];
    const auto input = counts_["input_tokens"] + read + written;
    if (input > 0) state_.usage = {input, counts_["output_tokens"], read, written};
  }

  ReplyState state_;
  std::map<std::uint64_t, Block> blocks_;
  std::map<std::string, std::uint64_t> counts_;
  std::string stop_reason_;
};

std::unique_ptr<ReplyReader> reader() {
  return std::make_unique<MessagesReply>();
}

}  // namespace

const Protocol& anthropic_messages() {
  static constexpr Protocol protocol{.provider = "anthropic",
                                     .key_variable = "ANTHROPIC_API_KEY",
                                     .address_variable = "ANTHROPIC_BASE_URL",
                                     .own_address = "https://api.anthropic.com/v1",
                                     .path = "/messages",
                                     .header = "anthropic-version: 2026-10-21",
                                     .hidden_tokens = 400,
                                     .write = write,
                                     .reader = reader};
  return protocol;
}

}  // namespace afresh
