#include "common/text/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>

namespace afresh {
namespace {

bool is_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
}

// These two take valid UTF-8, and cut between characters.
std::string_view first_bytes(std::string_view text, std::size_t count) {
  if (count >= text.size()) return text;
  while (count > 0 && is_continuation(text[count])) --count;
  return text.substr(0, count);
}

std::string_view last_bytes(std::string_view text, std::size_t count) {
  text.remove_prefix(text.size() - std::min(count, text.size()));
  while (!text.empty() && is_continuation(text.front())) text.remove_prefix(1);
  return text;
}

// Calls `visit(code_point, its_bytes)` for each character.
template <class Visit>
void for_each_character(std::string_view bytes, Visit visit) {
  namespace utf = boost::locale::utf;
  while (!bytes.empty()) {
    const auto* end = bytes.begin();
    const auto point = utf::utf_traits<char>::decode(end, bytes.end());
    const bool valid = point != utf::illegal && point != utf::incomplete;
    const auto length = valid ? static_cast<std::size_t>(end - bytes.begin()) : 1;
    visit(valid ? point : 0xFFFDU, valid ? bytes.substr(0, length) : "\uFFFD");
    bytes.remove_prefix(length);
  }
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for_each_character(bytes, [&](std::uint32_t, std::string_view character) { text += character; });
  return text;
}

std::string printable(std::string_view bytes) {
  std::string text;
  for_each_character(replace_all(bytes, "\r\n", "\n"), [&](std::uint32_t point, auto character) {
    const bool control = point < 0x20 || (point >= 0x7F && point < 0xA0);
    if (control && point != '\n' && point != '\t') {
      text += fmt::format("\\x{:02x}", point);
    } else {
      text += character;
    }
  });
  return text;
}

std::string excerpt(std::string_view bytes, std::size_t max_bytes) {
  auto text = valid_utf8(bytes);
  if (text.size() <= max_bytes) return text;
  constexpr std::string_view mark = "\n[... cut ...]\n";
  if (max_bytes < 2 * mark.size()) return std::string(first_bytes(text, max_bytes));
  const auto half = (max_bytes - mark.size()) / 2;
  return fmt::format("{}{}{}", first_bytes(text, half), mark, last_bytes(text, half));
}

std::string headline(std::string_view bytes, std::size_t max_bytes) {
  bytes = trimmed(bytes);
  auto line = valid_utf8(trimmed(bytes.substr(0, bytes.find('\n'))));
  if (line.size() <= max_bytes) return line;
  constexpr std::string_view mark = "...";
  if (max_bytes < mark.size()) return {};
  return fmt::format("{}{}", first_bytes(line, max_bytes - mark.size()), mark);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const auto end = std::min(text.find(separator), text.size());
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  while (!from.empty()) {
    const auto at = text.find(from);
    if (at == std::string_view::npos) break;
    result.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return result.append(text);
}

std::size_t estimate_tokens(std::string_view text) {
  // In twelfths of a token. Some tokenizers give each digit a token of its own.
  std::size_t weight = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isdigit(byte) != 0) {
      weight += 12;
    } else if (std::islower(byte) != 0 || c == ' ') {
      weight += 3;
    } else {
      weight += 8;
    }
  }
  return (weight + 11) / 12;
}

std::string excerpt_tokens(std::string_view bytes, std::size_t max_tokens) {
  auto max_bytes = 4 * max_tokens;
  auto text = excerpt(bytes, max_bytes);
  for (auto tokens = estimate_tokens(text); tokens > max_tokens; tokens = estimate_tokens(text)) {
    max_bytes = std::min(max_bytes, text.size()) * max_tokens / tokens;
    text = excerpt(bytes, max_bytes);
  }
  return text;
}

}  // namespace afresh
