#pragma once
// A conversation in no provider's form, so that any protocol can send it. No key stands in it.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "worker/model/context_size.h"
#include "worker/model/model.h"

namespace afresh {

// A piece of a reply. `echo` and `sealed` are JSON that only the model that wrote them gets back.
struct ReplyPart {
  enum class Kind : std::uint8_t { text, call, reasoning };

  Kind kind{};
  std::string text{};  // Empty for reasoning, which only its author reads.
  ToolCall call{};
  std::string echo{};
  std::string sealed{};  // Bound to the history before it: signed or encrypted reasoning.
};

struct EncodedImage {
  std::string media_type{};
  std::string base64{};

  [[nodiscard]] std::string data_url() const { return "data:" + media_type + ";base64," + base64; }
};

struct HistoryMessage {
  enum class Role : std::uint8_t { user, reply, result };

  Role role{};
  std::string quoted{};  // The text of a user's message or of a result, as a JSON string.
  std::string call_id{};
  std::vector<EncodedImage> images{};
  std::vector<ReplyPart> parts{};  // A reply's. Each call's arguments are a JSON object.
  std::string author{};            // A reply's: see label_of().
  // A reply as it was last written, and for whom. Each request holds every reply again, and quoting
  // them is most of the work of writing one. Any change empties it.
  mutable std::string written{};
  mutable std::string written_for{};

  // `write` is told whether the reader is the author.
  const std::string& reply_for(const std::string& reader,
                               std::string (*write)(const HistoryMessage&, bool own)) const;
};

class History {
 public:
  // `hidden_tokens` is what the provider adds to each request.
  History(Secrets secrets, std::string_view system, std::vector<ToolSpec> tools,
          std::uint64_t hidden_tokens);

  void add_user(std::string_view text);
  void add_result(const std::string& call_id, std::string_view text,
                  const std::vector<Image>& images);
  // Fills in the text and the calls of what it returns.
  ModelReply add_reply(std::vector<ReplyPart> parts, const std::string& author,
                       const std::optional<TokenUsage>& usage);

  // Each of these drops all that is sealed. Those that return false found nothing to change.
  void rewrite_result(const std::string& call_id, std::string_view text);
  bool rewrite_thought(std::string_view text);
  bool drop_images();
  bool drop_sealed();

  // Call before each request: a count by one model says little about the next one's tokens.
  void address_to(const std::string& reader);

  [[nodiscard]] const std::string& quoted_system() const { return quoted_system_; }
  [[nodiscard]] const std::vector<ToolSpec>& tools() const { return tools_; }
  [[nodiscard]] const std::vector<HistoryMessage>& messages() const { return messages_; }
  [[nodiscard]] const ContextSize& size() const { return size_; }
  [[nodiscard]] bool has_unsent_images() const;

  // At most three messages at whose end the prefix is worth caching, or was cached: the last one
  // that masking is unlikely to change, the end of what the last request still shares with this
  // one, and, if more requests follow, the last.
  [[nodiscard]] std::set<std::size_t> cache_marks(bool more_follow) const;

 private:
  [[nodiscard]] std::string quote(std::string_view text) const;
  ToolCall completed(const ToolCall& call);
  void replace(std::size_t index, std::string quoted, std::string_view text);
  void forget_cache_from(std::size_t index);

  Secrets secrets_;
  std::string quoted_system_;
  std::vector<ToolSpec> tools_;
  std::vector<HistoryMessage> messages_;
  std::set<std::string> call_ids_;
  ContextSize size_;
  std::string reader_;
  std::size_t answered_ = 0;  // How many messages the last request that got a reply held.
  std::optional<std::size_t> settled_;
  std::set<std::size_t> cached_;
};

}  // namespace afresh
