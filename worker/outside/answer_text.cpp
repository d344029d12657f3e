#include "worker/outside/answer_text.h"

#include <fmt/format.h>

#include "common/lessons.h"
#include "common/limits.h"
#include "common/text/json_value.h"
#include "common/text/lines.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// Each costs a pass over the answer.
constexpr unsigned most_candidates = 32;
// More than the core carries out, so that it can tell the scheduler so.
constexpr std::size_t most_actions = 256;

std::optional<std::string_view> within(std::string_view tag, std::string_view line) {
  const auto open = fmt::format("<{}>", tag);
  const auto close = fmt::format("</{}>", tag);
  if (!line.starts_with(open) || !line.ends_with(close)) return std::nullopt;
  return line.substr(open.size(), line.size() - open.size() - close.size());
}

// Up to the brace that closes the one at the start. Empty if none does.
std::string_view first_object(std::string_view text) {
  std::size_t depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (quoted && text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      quoted = !quoted;
    } else if (!quoted && text[at] == '{') {
      ++depth;
    } else if (!quoted && text[at] == '}' && --depth == 0) {
      return text.substr(0, at + 1);
    }
  }
  return {};
}

ToolCall call_from(const JsonValue& action, std::size_t number) {
  const auto arguments = action["arguments"];
  ToolCall call{fmt::format("action-{}", number), action["name"].text(), action.dump()};
  if (arguments.present())
    call.arguments = arguments.is_text() ? arguments.text() : arguments.dump();
  return call;
}

}  // namespace

std::string end_of(std::string_view text, std::size_t max_bytes) {
  text = trimmed(text);
  if (text.size() <= max_bytes) return std::string(text);
  text.remove_prefix(text.size() - max_bytes);
  if (const auto newline = text.find('\n'); newline < max_bytes / 4)
    text.remove_prefix(newline + 1);
  while (!text.empty() && (static_cast<unsigned char>(text.front()) & 0xC0U) == 0x80U) {
    text.remove_prefix(1);
  }
  return std::string(text);
}

std::optional<std::string_view> before_promise(std::string_view answer, std::string_view promise) {
  if (within("promise", last_filled_line(answer)) != promise) return std::nullopt;
  answer = trimmed(answer);
  return answer.substr(0, answer.rfind('\n') + 1);
}

std::optional<std::string> blocker_in(std::string_view answer) {
  const auto reason = trimmed(within("blocked", last_filled_line(answer)).value_or(""));
  if (reason.empty()) return std::nullopt;
  return excerpt(reason, limits::summary_bytes);
}

std::optional<SaidVerdict> verdict_in(std::string_view answer) {
  const auto word = within("verdict", last_filled_line(answer));
  if (!word) return std::nullopt;
  answer = trimmed(answer);
  return SaidVerdict{*word, answer.substr(0, answer.rfind('\n') + 1)};
}

bool ends_with_tag(std::string_view answer) {
  return within("promise", last_filled_line(answer)).has_value() ||
         blocker_in(answer).has_value() || verdict_in(answer).has_value();
}

std::vector<std::string> lessons_in(std::string_view answer, std::string_view prompt) {
  std::vector<std::string> lessons;
  for (const auto& each : split(end_of(answer, limits::notes_bytes), '\n')) {
    const auto line = trimmed(each);
    const auto lesson = within("lesson", line);
    if (lesson && prompt.find(line) == std::string_view::npos) add_lesson(lessons, *lesson);
  }
  return lessons;
}

std::vector<ToolCall> actions_in(std::string_view answer, std::string_view prompt) {
  auto before = answer;
  for (unsigned tried = 0; tried < most_candidates; ++tried) {
    const auto key = before.rfind("\"actions\"");
    const auto start = key == std::string_view::npos ? key : before.rfind('{', key);
    if (start == std::string_view::npos) break;
    before = before.substr(0, start);
    const auto text = first_object(answer.substr(start));
    const auto actions = JsonValue::parse(text)["actions"].items();
    if (actions.empty() || prompt.find(text) != std::string_view::npos) continue;
    std::vector<ToolCall> calls;
    for (const auto& action : actions) {
      if (calls.size() < most_actions) calls.push_back(call_from(action, calls.size() + 1));
    }
    return calls;
  }
  return {};
}

}  // namespace afresh
