#include "worker/model/chat_reply.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/spend.h"
#include "common/text/json_member.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// Far more than fit in a reply's tokens. Each piece is looked up among them.
constexpr std::size_t most_calls = 1024;

bool has_whole_arguments(const ChatReply::Call& call) {
  // Asked for each piece where a server repeats the name, so most are told without parsing.
  const auto arguments = trimmed(call.call.arguments);
  return arguments.ends_with('}') && JsonValue::parse(arguments).is_object();
}

}  // namespace

void ChatReply::read(std::string_view data) {
  if (state_.over) return;
  if (data == "[DONE]") {
    state_.over = true;
    // Some servers give no finish reason, but a proxy also ends a stream that broke this way.
    state_.whole = state_.whole || std::ranges::all_of(calls_, has_whole_arguments);
    return;
  }
  auto chunk = JsonValue::parse(valid_utf8(data));
  if (chunk.first().present()) chunk = chunk.first();
  const auto choice = chunk["choices"].first();
  read_usage(chunk["usage"]);
  read_delta(choice["delta"].present() ? choice["delta"] : choice["message"]);
  if (const auto reason = choice["finish_reason"].text(); !reason.empty()) finish_reason_ = reason;

  if (choice["error"].present()) {
    state_.error = choice.dump();
  } else if (chunk["error"].present() || chunk["object"].text() == "error" ||
             finish_reason_ == "error") {
    state_.error = data;
  }
  state_.cut_short = finish_reason_ == "length";
  if (finish_reason_ == "content_filter") state_.refused = true;
  state_.unreadable = !chunk.is_object() || calls_.size() > most_calls;
  state_.over = state_.unreadable || !state_.error.empty();
  state_.whole = !state_.over && (!finish_reason_.empty() || choice["message"].present());
}

void ChatReply::read_delta(const JsonValue& delta) {
  append(text_, delta["content"].text());
  append(text_, delta["refusal"].text());
  if (!delta["refusal"].text().empty()) state_.refused = true;
  for (const auto& part : delta["content"].items()) append(text_, part["text"].text());
  if (delta["reasoning_content"].is_text()) {
    if (!reasoning_content_) reasoning_content_.emplace();
    append(*reasoning_content_, delta["reasoning_content"].text());
  }
  state_.output_bytes += delta["reasoning"].text().size();
  for (const auto& piece : delta["reasoning_details"].items()) read_detail(piece);
  for (const auto& piece : delta["tool_calls"].items()) {
    if (calls_.size() <= most_calls) read_call(piece);
  }
}

void ChatReply::read_call(const JsonValue& piece) {
  auto& target = call_for(piece);
  const auto function = piece["function"];
  if (target.call.id.empty()) target.call.id = piece["id"].text();
  if (target.call.name.empty()) append(target.call.name, function["name"].text());
  const auto arguments = function["arguments"];
  append(target.call.arguments, arguments.is_text() ? arguments.text() : arguments.dump());
  if (target.extra_content.empty()) append(target.extra_content, piece["extra_content"].dump());
}

// Servers leave out the index, the id or both, or give every call the same one.
ChatReply::Call& ChatReply::call_for(const JsonValue& piece) {
  const auto index = piece["index"].number();
  const auto id = piece["id"].text();
  const bool named = !piece["function"]["name"].text().empty();
  const auto earlier = std::ranges::find_if(calls_.rbegin(), calls_.rend(), [&](const Call& call) {
    return index ? call.index == index : id.empty() || call.call.id == id;
  });
  if (earlier == calls_.rend()) return calls_.emplace_back(Call{.index = index});

  const bool other_id = !id.empty() && id != earlier->call.id;
  const bool more_arguments = !piece["function"]["arguments"].text().empty();
  const bool is_new =
      named && !earlier->call.name.empty() &&
      (other_id || ((id.empty() || more_arguments) && has_whole_arguments(*earlier)));
  return is_new ? calls_.emplace_back(Call{.index = index}) : *earlier;
}

void ChatReply::read_detail(const JsonValue& piece) {
  // A signature covers a whole block of prose, so its pieces must be joined again.
  const bool continues = !details_.empty() && !piece["data"].present() &&
                         details_.back().fields["type"] == piece["type"].dump() &&
                         details_.back().fields["index"] == piece["index"].dump();
  auto& detail = continues ? details_.back() : details_.emplace_back();
  for (const auto& [key, value] : piece.members()) {
    if (value.is_text() && (key == "text" || key == "summary")) {
      append(detail.prose[key], value.text());
    } else if (value.present()) {
      detail.fields[key] = value.dump();
    }
  }
}

void ChatReply::read_usage(const JsonValue& usage) {
  const auto input = usage["prompt_tokens"].count();
  if (input == 0) return;
  // Gemini counts thinking in the total alone.
  const auto output =
      std::max(usage["completion_tokens"].count(), less(usage["total_tokens"].count(), input));
  const auto details = usage["prompt_tokens_details"];
  // The second name is DeepSeek's.
  const auto cached =
      std::max(details["cached_tokens"].count(), usage["prompt_cache_hit_tokens"].count());
  state_.usage = {input, output, cached, details["cache_write_tokens"].count()};
  state_.usd = usage["cost"].number();
}

void ChatReply::append(std::string& text, const std::string& piece) {
  text += piece;
  state_.output_bytes += piece.size();
}

std::vector<ReplyPart> ChatReply::parts() const {
  using Kind = ReplyPart::Kind;
  std::vector<ReplyPart> parts{
      {.kind = Kind::reasoning, .sealed = json_member("reasoning_details", reasoning_details())},
      {.text = text_,
       .echo = json_member("reasoning_content",
                           reasoning_content_ ? json_quoted(*reasoning_content_) : "")}};
  for (const auto& call : calls_) {
    // Gemini refuses a call without its signature, whatever has become of the history.
    parts.push_back({.kind = Kind::call,
                     .call = call.call,
                     .echo = json_member("extra_content", call.extra_content)});
  }
  if (state_.cut_short || finish_reason_ == "content_filter") drop_half_call(parts);
  return parts;
}

std::string ChatReply::reasoning_details() const {
  std::vector<std::string> objects;
  for (const auto& detail : details_) {
    std::vector<std::string> members;
    for (const auto& [key, json] : detail.fields) {
      if (!json.empty()) members.push_back(json_quoted(key) + ":" + json);
    }
    for (const auto& [key, text] : detail.prose) {
      members.push_back(json_quoted(key) + ":" + json_quoted(text));
    }
    objects.push_back(fmt::format("{{{}}}", fmt::join(members, ",")));
  }
  return objects.empty() ? "" : fmt::format("[{}]", fmt::join(objects, ","));
}

}  // namespace afresh
