#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/text/json_value.h"
#include "worker/model/protocol.h"

namespace afresh {

// Puts one Chat Completions reply together from its chunks.
class ChatReply final : public ReplyReader {
 public:
  struct Call {
    std::optional<double> index{};
    ToolCall call{};              // Its id may be empty, or the same as another's.
    std::string extra_content{};  // JSON that Gemini wants back.
  };

  void read(std::string_view data) override;
  [[nodiscard]] const ReplyState& state() const override { return state_; }
  [[nodiscard]] std::vector<ReplyPart> parts() const override;

 private:
  struct Detail {
    std::map<std::string, std::string> prose{};   // Fields that come in pieces.
    std::map<std::string, std::string> fields{};  // The others, as JSON.
  };

  // The JSON array that OpenRouter wants back. Empty if none came.
  [[nodiscard]] std::string reasoning_details() const;
  void read_delta(const JsonValue& delta);
  void read_call(const JsonValue& piece);
  void read_detail(const JsonValue& piece);
  void read_usage(const JsonValue& usage);
  Call& call_for(const JsonValue& piece);
  void append(std::string& text, const std::string& piece);

  ReplyState state_;
  std::string text_;
  std::string finish_reason_;
  std::vector<Call> calls_;
  std::optional<std::string> reasoning_content_;  // DeepSeek wants it back, even when it is empty.
  std::vector<Detail> details_;
};

}  // namespace afresh
