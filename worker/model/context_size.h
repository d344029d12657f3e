#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "worker/model/protocol.h"

namespace afresh {

// How many tokens a conversation holds: the provider's last count, and a guess at what came since.
class ContextSize {
 public:
  // `opening` is the system prompt and the tools, as they are sent.
  explicit ContextSize(std::string_view opening);

  // `sent_bytes` is how much the message adds to a request.
  void add_message(std::string_view text, std::size_t sent_bytes);
  void add_reply(std::string_view as_sent, const std::optional<TokenUsage>& usage);

  // Errs on the high side. For the ceiling.
  [[nodiscard]] std::uint64_t likely() const { return likely_; }

  // Cannot be passed, since a token is at least a byte. For the caps.
  [[nodiscard]] std::uint64_t at_most() const { return at_most_; }

 private:
  std::uint64_t likely_;
  std::uint64_t at_most_;
  std::uint64_t last_count_ = 0;
};

}  // namespace afresh
