#include "cli/trajectories.h"

#include <algorithm>
#include <utility>

#include "cli/json_parts.h"
#include "common/text/json_value.h"
#include "common/text/text.h"

namespace afresh {
namespace {

using json_parts::Json;
using Kind = ContextEntry::Kind;

bool is_sound(const ToolCall& call) {
  return JsonValue::parse(call.arguments).is_object();
}

bool is_reply(const ContextEntry& entry) {
  return entry.kind == Kind::reply || entry.kind == Kind::rethink;
}

// The model is not taught a reply that a person overruled, nor words that were not its own.
void rethink(std::vector<ContextEntry>& messages, std::string thought) {
  const auto last = std::ranges::find_if(messages.rbegin(), messages.rend(), is_reply);
  if (last == messages.rend()) return;
  last->kind = Kind::rethink;
  last->text = std::move(thought);
}

bool is_empty(const ContextEntry& reply) {
  return reply.calls.empty() && trimmed(reply.text).empty();
}

bool is_worth_learning(const ContextEntry& entry) {
  return entry.kind == Kind::reply && !is_empty(entry) &&
         std::ranges::all_of(entry.calls, is_sound);
}

// Trainers refuse an empty message and broken arguments, as providers do.
Json reply_message(const ContextEntry& reply, bool learnt) {
  Json message{{"role", "assistant"}};
  if (is_empty(reply)) {
    message["content"] = "(no reply)";
  } else if (!reply.text.empty()) {
    message["content"] = reply.text;
  }
  for (const auto& call : reply.calls) {
    message["tool_calls"].push_back(
        {{"id", call.id},
         {"type", "function"},
         {"function",
          {{"name", call.name}, {"arguments", is_sound(call) ? call.arguments : "{}"}}}});
  }
  if (!learnt) message["weight"] = 0;
  return message;
}

Json message_of(const ContextEntry& entry, bool is_new) {
  if (is_reply(entry)) return reply_message(entry, is_new && is_worth_learning(entry));
  if (entry.kind == Kind::result) {
    return {{"role", "tool"}, {"tool_call_id", entry.call_id}, {"content", entry.text}};
  }
  return {{"role", entry.kind == Kind::open ? "system" : "user"}, {"content", entry.text}};
}

Json tool_of(const ToolSpec& tool) {
  const auto schema = JsonValue::parse(tool.parameters);
  return {{"type", "function"},
          {"function",
           {{"name", tool.name},
            {"description", tool.description},
            {"parameters", Json::parse(schema.is_object() ? schema.dump() : "{}")}}}};
}

}  // namespace

Trajectories::Trajectories(std::function<void(const std::string&)> write)
    : write_(std::move(write)) {}

void Trajectories::take(const LogEntry& logged) {
  auto entry = context_entry_of(logged);
  if (!entry) return;
  auto& context = open_[entry->context];
  if (entry->sequence != context.expected++ && !context.broken) {
    context.broken = true;
    ++broken_;
  }
  if (entry->kind == Kind::close) {
    write_example(context);
    open_.erase(entry->context);
    return;
  }
  if (context.broken) return;
  if (entry->kind == Kind::rethink) {
    rethink(context.messages, std::move(entry->text));
    return;
  }
  if (entry->kind != Kind::rewrite) {
    context.messages.push_back(std::move(*entry));
    return;
  }
  write_example(context);
  const auto result = std::ranges::find(context.messages, entry->call_id, &ContextEntry::call_id);
  if (result != context.messages.end()) result->text = std::move(entry->text);
}

void Trajectories::finish() {
  for (auto& [id, context] : open_) write_example(context);
  open_.clear();
}

void Trajectories::write_example(Context& context) {
  // An example ends with a reply to learn from.
  const auto& messages = context.messages;
  auto end = messages.size();
  while (end > context.written && !is_worth_learning(messages[end - 1])) --end;
  const auto first_new = std::exchange(context.written, messages.size());
  if (end == first_new) return;

  Json example;
  for (std::size_t i = 0; i < end; ++i) {
    example["messages"].push_back(message_of(messages[i], i >= first_new));
  }
  for (const auto& tool : messages.front().tools) example["tools"].push_back(tool_of(tool));
  if (example.contains("tools")) example["parallel_tool_calls"] = true;
  write_(json_parts::line_of(example));
  ++examples_;
}

}  // namespace afresh
