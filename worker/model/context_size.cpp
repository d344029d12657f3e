#include "worker/model/context_size.h"

#include <algorithm>

#include "common/text/text.h"

namespace afresh {
namespace {

// What a server's chat template adds, once and around each message.
constexpr std::uint64_t likely_template_tokens = 64;
constexpr std::uint64_t most_template_tokens = 256;
constexpr std::uint64_t tokens_around_message = 24;

}  // namespace

ContextSize::ContextSize(std::string_view opening)
    : likely_(estimate_tokens(opening) + likely_template_tokens),
      at_most_(opening.size() + most_template_tokens) {}

void ContextSize::add_message(std::string_view text, std::size_t sent_bytes) {
  likely_ += estimate_tokens(text) + tokens_around_message;
  at_most_ += sent_bytes;
}

void ContextSize::add_reply(std::string_view as_sent, const std::optional<TokenUsage>& usage) {
  // A count that is tiny or has not grown comes from a server that leaves out cached tokens or
  // drops old messages. Going by it, the conversation would never reach the ceiling.
  const bool believable = usage && usage->input > last_count_ && usage->input >= likely_ / 3;
  if (!believable) {
    likely_ += estimate_tokens(as_sent);
    at_most_ += as_sent.size();
    return;
  }
  // The output may count reasoning that is not sent back, and misses what is sent around it.
  const auto reply = std::clamp<std::uint64_t>(usage->output, as_sent.size() / 3, as_sent.size());
  last_count_ = usage->input;
  likely_ = usage->input + reply + tokens_around_message;
  at_most_ =
      usage->input + std::max<std::uint64_t>(usage->output, as_sent.size()) + most_template_tokens;
}

}  // namespace afresh
