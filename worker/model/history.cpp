#include "worker/model/history.h"

#include <fmt/format.h>
#include <kj/encoding.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "common/spend.h"
#include "common/text/json_value.h"
#include "common/text/text.h"

namespace afresh {
namespace {

using Kind = ReplyPart::Kind;
using Role = HistoryMessage::Role;

// What a protocol and a chat template add around a message, a call or a tool.
constexpr Tokens framing{.likely = 24, .at_most = 160};
// And once for a request.
constexpr Tokens request_framing{.likely = 64, .at_most = 1024};
// No server is known to spend more on one image.
constexpr std::uint64_t most_image_tokens = 50'000;

// A token is at least a byte.
Tokens framed(std::string_view text, std::size_t sent_bytes) {
  return Tokens{estimate_tokens(text), sent_bytes} + framing;
}

Tokens opening_size(std::string_view system, const std::vector<ToolSpec>& tools) {
  auto size = framed(system, json_quoted(system).size()) + request_framing;
  for (const auto& tool : tools) {
    const auto text = tool.name + json_quoted(tool.description) + tool.parameters;
    size = size + framed(text, text.size());
  }
  return size;
}

std::vector<ToolSpec> compacted(std::vector<ToolSpec> tools) {
  for (auto& tool : tools) tool.parameters = JsonValue::parse(tool.parameters).dump();
  return tools;
}

EncodedImage encoded(const Image& image) {
  const auto base64 =
      kj::encodeBase64(kj::arrayPtr(image.bytes.data(), image.bytes.size()).asBytes());
  return {image.media_type, {base64.begin(), base64.end()}};
}

// Servers refuse a message that holds nothing, and reasoning that nothing follows.
void make_sendable(std::vector<ReplyPart>& parts) {
  const auto says_something = [](const ReplyPart& part) {
    return part.kind == Kind::call || (part.kind == Kind::text && !trimmed(part.text).empty());
  };
  if (std::ranges::any_of(parts, says_something)) {
    while (!says_something(parts.back())) parts.pop_back();
    return;
  }
  const auto text = std::ranges::find(parts, Kind::text, &ReplyPart::kind);
  parts = {{.text = "(no reply)", .echo = text == parts.end() ? "" : text->echo}};
}

ContextSize::Piece size_of(const std::vector<ReplyPart>& parts,
                           const std::optional<TokenUsage>& usage) {
  std::string visible;
  std::uint64_t sealed_bytes = 0;
  auto size = framing;
  for (const auto& part : parts) {
    sealed_bytes += part.sealed.size();
    if (part.kind == Kind::reasoning) continue;
    visible += part.text + part.call.id + part.call.name + part.call.arguments + part.echo;
    if (part.kind == Kind::call) size = size + framing;
  }
  const std::uint64_t output = usage ? usage->output : 0;
  // The count may hold reasoning that is not sent back.
  const auto plain = std::clamp<std::uint64_t>(usage ? output : estimate_tokens(visible),
                                               visible.size() / 3, visible.size());
  // Sealed reasoning is read again at its full length, however short its summary.
  const auto reasoning = sealed_bytes == 0 ? 0 : std::max(less(output, plain), sealed_bytes / 4);
  const auto most_reasoning = sealed_bytes == 0 ? 0 : sealed_bytes + output;
  return {.tokens = size + Tokens{plain + reasoning, json_quoted(visible).size() + most_reasoning},
          .reasoning = reasoning};
}

}  // namespace

const std::string& HistoryMessage::reply_for(const std::string& reader,
                                             std::string (*write)(const HistoryMessage&,
                                                                  bool own)) const {
  if (written.empty() || written_for != reader) {
    written = write(*this, author == reader);
    written_for = reader;
  }
  return written;
}

History::History(Secrets secrets, std::string_view system, std::vector<ToolSpec> tools,
                 std::uint64_t hidden_tokens)
    : secrets_(std::move(secrets)),
      quoted_system_(quote(system)),
      tools_(compacted(std::move(tools))),
      size_({.tokens = opening_size(system, tools_) + Tokens{hidden_tokens, hidden_tokens},
             .doubtful = hidden_tokens}) {}

void History::add_user(std::string_view text) {
  messages_.push_back({.role = Role::user, .quoted = quote(text)});
  size_.add({.tokens = framed(text, messages_.back().quoted.size())});
}

void History::add_result(const std::string& call_id, std::string_view text,
                         const std::vector<Image>& images) {
  HistoryMessage message{.role = Role::result, .quoted = quote(text), .call_id = call_id};
  ContextSize::Piece piece{.tokens = framed(text, message.quoted.size() + call_id.size())};
  for (const auto& image : images) {
    message.images.push_back(encoded(image));
    piece.doubtful += image_tokens(image);
    piece.tokens = piece.tokens + Tokens{image_tokens(image), most_image_tokens};
  }
  messages_.push_back(std::move(message));
  size_.add(piece);
}

ModelReply History::add_reply(std::vector<ReplyPart> parts, const std::string& author,
                              const std::optional<TokenUsage>& usage) {
  if (usage) size_.count(usage->input);
  if (!settled_ && !messages_.empty()) settled_ = messages_.size() - 1;
  cached_ = cache_marks(true);
  answered_ = messages_.size();

  ModelReply reply;
  bool quotes_a_key = false;
  for (auto& part : parts) {
    part.text = secrets_.masked(part.text);
    part.echo = secrets_.masked(part.echo);
    quotes_a_key = quotes_a_key || secrets_.masked(part.sealed) != part.sealed;
    reply.text += part.text;
    if (part.kind != Kind::call) continue;
    part.call = reply.calls.emplace_back(completed(part.call));
    // Servers parse old arguments, and would refuse every later request over broken ones.
    if (!JsonValue::parse(part.call.arguments).is_object()) part.call.arguments = "{}";
  }
  make_sendable(parts);
  size_.add(size_of(parts, usage));
  messages_.push_back({.role = Role::reply, .parts = std::move(parts), .author = author});
  // What is signed cannot be masked.
  if (quotes_a_key) drop_sealed();
  return reply;
}

void History::rewrite_result(const std::string& call_id, std::string_view text) {
  const auto found = std::ranges::find(messages_, call_id, &HistoryMessage::call_id);
  if (found == messages_.end() || found->role != Role::result) {
    throw std::logic_error("no result answers the call " + call_id);
  }
  auto quoted = quote(text);
  if (quoted == found->quoted && found->images.empty()) return;
  const auto index = static_cast<std::size_t>(found - messages_.begin());
  replace(index, std::move(quoted), text);
  if (index < answered_) settled_ = std::max(settled_.value_or(0), index);
}

bool History::rewrite_thought(std::string_view text) {
  const auto last =
      std::ranges::find(messages_.rbegin(), messages_.rend(), Role::reply, &HistoryMessage::role);
  if (last == messages_.rend()) return false;
  drop_sealed();
  std::vector<ReplyPart> parts{{.text = valid_utf8(secrets_.masked(text))}};
  // Servers that want plain reasoning back refuse a reply without it, and it is the old thought.
  constexpr std::string_view plain_reasoning = R"(,"reasoning_content":)";
  for (auto& part : last->parts) {
    if (part.echo.starts_with(plain_reasoning)) {
      parts.front().echo = std::string(plain_reasoning) + json_quoted(parts.front().text);
    }
    if (part.kind == Kind::call) parts.push_back(std::move(part));
  }
  make_sendable(parts);
  const auto index = static_cast<std::size_t>(messages_.rend() - last) - 1;
  size_.replace(index, size_of(parts, std::nullopt));
  last->parts = std::move(parts);
  last->written.clear();
  forget_cache_from(index);
  return true;
}

bool History::drop_images() {
  bool found = false;
  for (std::size_t index = 0; index < messages_.size(); ++index) {
    if (messages_[index].images.empty()) continue;
    found = true;
    const auto text = JsonValue::parse(messages_[index].quoted).text() +
                      "\n(The image is not shown: the model's server refused it.)";
    replace(index, quote(text), text);
  }
  return found;
}

// Anthropic lets reasoning be dropped only from the oldest on, so none can stay.
bool History::drop_sealed() {
  bool found = false;
  for (std::size_t index = 0; index < messages_.size(); ++index) {
    for (auto& part : messages_[index].parts) {
      if (part.sealed.empty()) continue;
      found = true;
      part.sealed.clear();
      messages_[index].written.clear();
      size_.drop_reasoning(index);
      forget_cache_from(index);
    }
  }
  return found;
}

void History::address_to(const std::string& reader) {
  if (std::exchange(reader_, reader) != reader) size_.forget_count();
}

bool History::has_unsent_images() const {
  return std::any_of(messages_.begin() + static_cast<std::ptrdiff_t>(answered_), messages_.end(),
                     [](const HistoryMessage& message) { return !message.images.empty(); });
}

std::set<std::size_t> History::cache_marks(bool more_follow) const {
  std::set<std::size_t> marks;
  if (settled_) marks.insert(*settled_);
  if (!cached_.empty()) marks.insert(*cached_.rbegin());
  if (more_follow && !messages_.empty()) marks.insert(messages_.size() - 1);
  return marks;
}

std::string History::quote(std::string_view text) const {
  return json_quoted(trimmed(text).empty() ? "(empty)" : secrets_.masked(text));
}

ToolCall History::completed(const ToolCall& call) {
  auto id = secrets_.masked(call.id);
  // Nine letters and digits, which is all that Mistral's templates take.
  for (auto n = call_ids_.size(); id.empty() || !call_ids_.insert(id).second; ++n) {
    id = fmt::format("call{:05}", n);
  }
  return {id, call.name.empty() ? "unnamed" : secrets_.masked(call.name),
          trimmed(call.arguments).empty() ? "{}" : secrets_.masked(call.arguments)};
}

void History::replace(std::size_t index, std::string quoted, std::string_view text) {
  auto& message = messages_[index];
  message.quoted = std::move(quoted);
  message.images.clear();
  size_.replace(index, {.tokens = framed(text, message.quoted.size() + message.call_id.size())});
  // Nothing was signed over a result that no reply has followed yet.
  if (index >= answered_) return;
  forget_cache_from(index);
  drop_sealed();
}

void History::forget_cache_from(std::size_t index) {
  cached_.erase(cached_.lower_bound(index), cached_.end());
}

}  // namespace afresh
