#include "worker/agent/text_edit.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <vector>

#include "common/text/text.h"
#include "worker/agent/tool_refusal.h"

namespace afresh {
namespace {

namespace utf = boost::locale::utf;
using Utf8 = utf::utf_traits<char>;

constexpr auto nowhere = std::string_view::npos;
constexpr std::size_t most_places_named = 8;
constexpr std::size_t most_lines_quoted = 20;

struct View {
  std::string text{};
  std::vector<std::uint32_t> offsets{};  // In the file, for each byte of `text` and for its end.
  bool has_latin1{};
  bool has_utf8{};
};

View view_of(std::string_view bytes) {
  View view;
  for (std::size_t at = 0; at < bytes.size();) {
    const auto rest = bytes.substr(at);
    const auto* end = rest.begin();
    auto point = Utf8::decode(end, rest.end());
    if (point == utf::illegal || point == utf::incomplete) {
      point = static_cast<unsigned char>(rest.front());
      end = rest.begin() + 1;
      view.has_latin1 = true;
    } else if (rest.starts_with("\r\n")) {
      point = '\n';
      ++end;
    } else if (point >= 0x80) {
      view.has_utf8 = true;
    }
    Utf8::encode(point, std::back_inserter(view.text));
    view.offsets.resize(view.text.size(), static_cast<std::uint32_t>(at));
    at += static_cast<std::size_t>(end - rest.begin());
  }
  view.offsets.push_back(static_cast<std::uint32_t>(bytes.size()));
  return view;
}

std::string as_latin1(std::string_view text) {
  std::string bytes;
  for (const auto* at = text.begin(); at != text.end();) {
    const auto point = Utf8::decode(at, text.end());
    if (point > 0xFF)
      throw ToolRefusal("The file is in Latin-1, which lacks a character of `new`.");
    bytes += static_cast<char>(point);
  }
  return bytes;
}

std::size_t line_at(std::string_view text, std::size_t offset) {
  return 1 + static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n'));
}

// In a text that repeats itself, find() takes time as the product of the two sizes.
std::size_t place_of(std::string_view part, std::string_view text, std::size_t from = 0) {
  const auto* found = static_cast<const char*>(
      ::memmem(text.data() + from, text.size() - from, part.data(), part.size()));
  return found == nullptr ? nowhere : static_cast<std::size_t>(found - text.data());
}

// Most often the indentation or one later line is wrong, so this shows what is really there.
std::string hint_for_missing(std::string_view text, std::string_view old_text) {
  const auto wanted = split(trimmed(old_text), '\n');
  for (std::size_t index = 0; index < std::min(wanted.size(), most_lines_quoted); ++index) {
    const auto line = trimmed(wanted[index]);
    const auto at = line.empty() ? nowhere : place_of(line, text);
    if (at == nowhere || place_of(line, text, at + 1) != nowhere) continue;
    const auto lines = split(text, '\n');
    const auto found = line_at(text, at) - 1;
    const auto first = found - std::min(found, index);
    auto hint = fmt::format("Copy it exactly. From line {} the file has:", first + 1);
    const auto end = std::min(lines.size(), first + std::min(wanted.size(), most_lines_quoted));
    for (auto quoted = first; quoted < end; ++quoted) hint += "\n" + lines[quoted];
    return hint;
  }
  return "Read the file again and copy the text exactly.";
}

std::size_t only_place(std::string_view text, std::string_view old_text) {
  const auto first = place_of(old_text, text);
  if (first == nowhere)
    throw ToolRefusal("`old` is not in the file. " + hint_for_missing(text, old_text));
  std::vector<std::size_t> lines;
  auto at = first;
  for (; at != nowhere && lines.size() < most_places_named; at = place_of(old_text, text, at + 1)) {
    lines.push_back(line_at(text, at));
  }
  if (lines.size() == 1) return first;
  throw ToolRefusal(fmt::format(
      "`old` is in the file more than once, at lines {}{}. Add nearby lines to pick one.",
      fmt::join(lines, ", "), at == nowhere ? "" : " and more"));
}

bool is_inside_character(std::string_view text, std::size_t offset) {
  return offset < text.size() && Utf8::is_trail(text[offset]);
}

// The lengths of the start and the end that both texts share, in whole characters.
std::pair<std::size_t, std::size_t> shared_ends(std::string_view a, std::string_view b) {
  auto start = static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
  while (start > 0 && is_inside_character(a, start)) --start;
  a.remove_prefix(start);
  b.remove_prefix(start);
  auto end = static_cast<std::size_t>(
      std::ranges::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).in1 - a.rbegin());
  while (is_inside_character(a, a.size() - end)) --end;
  return {start, end};
}

// A last line without an ending goes by the line before it.
bool line_ends_in_crlf(std::string_view bytes, std::size_t offset) {
  auto newline = bytes.find('\n', offset);
  if (newline == nowhere) newline = bytes.rfind('\n');
  return newline != nowhere && newline > 0 && bytes[newline - 1] == '\r';
}

}  // namespace

std::string as_model_sees(std::string_view bytes) {
  return view_of(bytes).text;
}

std::string edited(std::string_view bytes, std::string_view old_text, std::string_view new_text) {
  if (old_text.empty()) throw ToolRefusal("`old` is empty. To make a whole file, use write.");
  const auto view = view_of(bytes);
  const auto before = as_model_sees(old_text);
  const auto after =
      bytes.find("\r\n") == nowhere ? std::string(new_text) : as_model_sees(new_text);
  const auto place = only_place(view.text, before);
  if (before == after) throw ToolRefusal("`old` and `new` are the same, so nothing would change.");

  // What the model only quoted for context keeps its bytes too.
  const auto [same_start, same_end] = shared_ends(before, after);
  const auto from = view.offsets[place + same_start];
  const auto to = view.offsets[place + before.size() - same_end];
  auto inserted = after.substr(same_start, after.size() - same_start - same_end);
  if (view.has_latin1 && !view.has_utf8) inserted = as_latin1(inserted);
  if (line_ends_in_crlf(bytes, from)) inserted = replace_all(inserted, "\n", "\r\n");
  return std::string(bytes.substr(0, from)).append(inserted).append(bytes.substr(to));
}

}  // namespace afresh
