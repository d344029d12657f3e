#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "worker/model/json_value.h"
#include "worker/model/protocol.h"

namespace afresh {

// Puts one Chat Completions reply together from its chunks.
class ChatReply {
 public:
  struct Call {
    std::optional<double> index{};
    ToolCall call{};              // Its id may be empty, or the same as another's.
    std::string extra_content{};  // JSON that Gemini wants back.
  };

  void read(std::string_view data);

  [[nodiscard]] const ReplyState& state() const { return state_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool cut_short() const { return finish_reason_ == "length"; }

  // Without one that the limit on output cut in two.
  [[nodiscard]] std::vector<Call> whole_calls() const;

  // DeepSeek wants this back, even when it is empty.
  [[nodiscard]] const std::optional<std::string>& reasoning_content() const {
    return reasoning_content_;
  }

  // The JSON array that OpenRouter wants back. Empty if none came.
  [[nodiscard]] std::string reasoning_details() const;

 private:
  struct Detail {
    std::map<std::string, std::string> prose{};   // Fields that come in pieces.
    std::map<std::string, std::string> fields{};  // The others, as JSON.
  };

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
  std::optional<std::string> reasoning_content_;
  std::vector<Detail> details_;
};

}  // namespace afresh
