#include "common/text/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <optional>
#include <utility>

namespace afresh {
namespace {

constexpr std::size_t longest_character = 4;

bool is_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80U;
}

// The length of the start that is valid UTF-8.
std::size_t valid_length(std::string_view bytes) {
  namespace utf = boost::locale::utf;
  const auto* const end = bytes.end();
  const auto* at = bytes.begin();
  while (at != end) {
    const auto* next = at;
    if (static_cast<unsigned char>(*at) < 0x80U) {
      ++next;
    } else if (const auto point = utf::utf_traits<char>::decode(next, end);
               point == utf::illegal || point == utf::incomplete) {
      break;
    }
    at = next;
  }
  return static_cast<std::size_t>(at - bytes.begin());
}

// These two give an end of valid_utf8(bytes), cut between characters, and read no more than that.
std::string first_bytes(std::string_view bytes, std::size_t count) {
  auto text = valid_utf8(bytes.substr(0, count + longest_character));
  if (count >= text.size()) return text;
  while (count > 0 && is_continuation(text[count])) --count;
  return text.erase(count);
}

std::string last_bytes(std::string_view bytes, std::size_t count) {
  bytes.remove_prefix(bytes.size() - std::min(count + longest_character, bytes.size()));
  const auto text = valid_utf8(bytes);
  auto start = text.size() - std::min(count, text.size());
  while (start < text.size() && is_continuation(text[start])) ++start;
  return text.substr(start);
}

// Empty if valid_utf8(bytes) is longer. It is never shorter than the bytes.
std::optional<std::string> valid_within(std::string_view bytes, std::size_t max_bytes) {
  if (bytes.size() > max_bytes) return std::nullopt;
  auto text = valid_utf8(bytes);
  if (text.size() > max_bytes) return std::nullopt;
  return text;
}

}  // namespace

std::string valid_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  for (;;) {
    const auto valid = valid_length(bytes);
    text += bytes.substr(0, valid);
    if (valid == bytes.size()) return text;
    text += "\uFFFD";
    bytes.remove_prefix(valid + 1);
  }
}

std::string printable(std::string_view bytes) {
  const auto valid = valid_utf8(replace_all(bytes, "\r\n", "\n"));
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(valid[at]); };
  std::string text;
  for (std::size_t at = 0; at < valid.size(); ++at) {
    // U+0080 to U+009F are written as 0xC2 and then their own number.
    const bool high_control = byte(at) == 0xC2 && byte(at + 1) < 0xA0;
    if (high_control) ++at;
    const auto c = byte(at);
    if (high_control || c == 0x7F || (c < 0x20 && c != '\n' && c != '\t')) {
      text += fmt::format("\\x{:02x}", c);
    } else {
      text += valid[at];
    }
  }
  return text;
}

std::string without_escapes(std::string_view text) {
  const auto drop = [&](std::size_t count) { text.remove_prefix(std::min(count, text.size())); };
  std::string plain;
  for (auto at = text.find('\x1b'); at != std::string_view::npos; at = text.find('\x1b')) {
    plain += text.substr(0, at);
    drop(at + 1);
    if (text.starts_with(']')) {  // A link, which ends at a bell or at the next escape.
      drop(text.find_first_of("\a\x1b\n"));
      if (text.starts_with('\a')) drop(1);
      continue;
    }
    if (text.starts_with('[') || text.starts_with('('))
      drop(text.find_first_not_of("0123456789;:?", 1));
    drop(1);
  }
  return plain += text;
}

std::string excerpt(std::string_view bytes, std::size_t max_bytes) {
  if (auto whole = valid_within(bytes, max_bytes)) return *std::move(whole);
  constexpr std::string_view mark = "\n[... cut ...]\n";
  if (max_bytes < 2 * mark.size()) return first_bytes(bytes, max_bytes);
  const auto half = (max_bytes - mark.size()) / 2;
  return fmt::format("{}{}{}", first_bytes(bytes, half), mark, last_bytes(bytes, half));
}

std::string headline(std::string_view bytes, std::size_t max_bytes) {
  bytes = trimmed(bytes);
  const auto line = trimmed(bytes.substr(0, bytes.find('\n')));
  if (auto whole = valid_within(line, max_bytes)) return *std::move(whole);
  constexpr std::string_view mark = "...";
  if (max_bytes < mark.size()) return {};
  return first_bytes(line, max_bytes - mark.size()).append(mark);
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
