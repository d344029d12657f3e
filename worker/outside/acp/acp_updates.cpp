#include "worker/outside/acp/acp_updates.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "common/process/line_channel.h"
#include "common/spend.h"
#include "common/text/text.h"
#include "worker/model/pricing.h"

namespace afresh {
namespace {

constexpr std::size_t message_bytes = 4 * limits::mib;
// Each becomes an entry of the log. Hours of honest work make a few thousand.
constexpr std::size_t most_events = 20'000;
// A banner or a stray warning on stdout is common, and harmless.
constexpr std::size_t junk_lines_logged = 20;
constexpr std::size_t most_junk_lines = 10'000;
constexpr std::size_t most_open_calls = 256;
constexpr std::size_t name_bytes = 200;

std::string text_of_block(const JsonValue& block) {
  if (block["text"].is_text()) return block["text"].text();
  if (block["resource"]["text"].is_text()) return block["resource"]["text"].text();
  if (block["uri"].is_text()) return block["uri"].text();
  return block["type"].is_text() ? fmt::format("[{}]", block["type"].text()) : std::string();
}

std::string output_of(const JsonValue& call) {
  std::string output;
  for (const auto& item : call["content"].items()) {
    const auto text = item["type"].text() == "diff" ? "Changed " + item["path"].text()
                                                    : text_of_block(item["content"]);
    if (!text.empty()) output += text + "\n";
  }
  if (!output.empty()) return output;
  const auto raw = call["rawOutput"];
  return raw.is_text() ? raw.text() : raw.dump();
}

}  // namespace

AcpUpdates::AcpUpdates(TalkListener& listener, const Secrets& secrets)
    : listener_(listener), secrets_(secrets) {}

void AcpUpdates::take(const JsonValue& update) {
  const auto kind = update["sessionUpdate"].text();
  if (kind == "agent_message_chunk" || kind == "agent_thought_chunk") {
    take_chunk(update, kind == "agent_thought_chunk");
  } else if (kind == "tool_call" || kind == "tool_call_update") {
    take_call(update);
  } else if (kind == "usage_update") {
    take_context(update);
  } else if (kind == "plan") {
    take_plan(update);
  }
}

void AcpUpdates::take_chunk(const JsonValue& update, bool thought) {
  auto id = update["messageId"].text();
  if (thought != arriving_is_thought_ || (!id.empty() && id != arriving_id_)) {
    flush();
    check_events();
  }
  arriving_is_thought_ = thought;
  if (!id.empty()) arriving_id_ = std::move(id);
  const auto text = text_of_block(update["content"]);
  if (arriving_.size() + text.size() > message_bytes) {
    throw ChannelBroken(fmt::format("wrote a message of more than {} bytes", message_bytes));
  }
  arriving_ += text;
}

void AcpUpdates::flush() {
  const auto message = secrets_.masked(std::exchange(arriving_, {}));
  if (trimmed(message).empty()) return;
  ++events_;
  listener_.said(trimmed(message));
  if (!arriving_is_thought_) last_message_ = message;
}

void AcpUpdates::take_call(const JsonValue& call) {
  if (open_calls_.size() > most_open_calls) open_calls_.erase(open_calls_.begin());
  const auto id = call["toolCallId"].text().substr(0, name_bytes);
  auto& known = open_calls_[id];
  const auto keep = [&](std::string& field, const std::string& text, std::size_t bytes) {
    if (!text.empty()) field = excerpt(secrets_.masked(text), bytes);
  };
  if (known.tool.empty()) keep(known.tool, call["kind"].text(), name_bytes);
  keep(known.tool, call["name"].text(), name_bytes);
  keep(known.title, call["title"].text(), limits::output_bytes);
  keep(known.output, output_of(call), limits::output_bytes);

  const auto status = call["status"].text();
  const bool over = status == "completed" || status == "failed";
  // Some agents open a call while the model is still writing its input, and name it properly later.
  const bool unwritten = call["rawInput"].is_object() && call["rawInput"].members().empty();
  if (!known.announced && (over || !unwritten)) {
    flush();
    ++events_;
    check_events();
    known.announced = true;
    listener_.called(known.tool.empty() ? "tool" : known.tool, known.title);
  }
  if (!over) return;
  const auto output = (status == "failed" ? "Failed. " : "") + known.output;
  open_calls_.erase(id);
  if (!trimmed(output).empty()) listener_.observed(trimmed(output));
}

void AcpUpdates::take_plan(const JsonValue& update) {
  std::string plan;
  for (const auto& entry : update["entries"].items()) {
    plan += fmt::format("[{}] {}\n", entry["status"].text() == "completed" ? 'x' : ' ',
                        entry["content"].text());
  }
  ++events_;
  check_events();
  // No flush: a plan may come in the middle of the last message, which must stay whole.
  if (!plan.empty()) listener_.observed(trimmed(plan));
}

void AcpUpdates::take_context(const JsonValue& update) {
  const auto cost = update["cost"];
  if (cost["currency"].text() == "USD") {
    const auto micro_usd = micro_usd_of(cost["amount"].number().value_or(0));
    if (micro_usd > spend_.micro_usd) {
      spend_.micro_usd = micro_usd;
      listener_.spent(spend_);
    }
  }
  if (update["used"].number()) listener_.filled(update["used"].count(), update["size"].count());
}

// Agents differ on whether cached and thought tokens are part of the input and output or stand
// beside them. The total settles it.
void AcpUpdates::take_usage(const JsonValue& usage) {
  if (!usage.is_object()) return;
  const auto total = usage["totalTokens"].count();
  const auto input = usage["inputTokens"].count();
  const auto output = usage["outputTokens"].count();
  const auto thought = usage["thoughtTokens"].count();
  const auto cached = usage["cachedReadTokens"].count() + usage["cachedWriteTokens"].count();
  const auto beside = less(total, input + output);
  spend_.output_tokens = output + (beside == cached ? 0 : std::min(thought, beside));
  spend_.input_tokens = std::max(input, less(total, spend_.output_tokens));
  listener_.spent(spend_);
}

void AcpUpdates::take_junk(std::string_view line) {
  if (++junk_lines_ > most_junk_lines) {
    throw ChannelBroken(
        fmt::format("printed more than {} lines that are not ACP", most_junk_lines));
  }
  if (junk_lines_ == 1) first_junk_ = headline(secrets_.masked(line), name_bytes);
  if (junk_lines_ <= junk_lines_logged) listener_.observed(line);
}

void AcpUpdates::check_events() const {
  if (events_ > most_events) {
    throw ChannelBroken(fmt::format("reported more than {} steps", most_events));
  }
}

}  // namespace afresh
