#include "common/text/lines.h"

#include <cctype>
#include <sstream>

#include "common/text/text.h"

namespace afresh {

std::string_view without_byte_order_mark(std::string_view bytes) {
  constexpr std::string_view mark = "\uFEFF";
  return bytes.substr(bytes.starts_with(mark) ? mark.size() : 0);
}

std::string plain_lines(std::string_view bytes) {
  return replace_all(replace_all(without_byte_order_mark(bytes), "\r\n", "\n"), "\r", "\n");
}

std::string_view last_filled_line(std::string_view text) {
  text = trimmed(text);
  return trimmed(text.substr(text.rfind('\n') + 1));
}

std::vector<std::string> filled_lines(std::string_view text) {
  auto lines = split(replace_all(text, "\r\n", "\n"), '\n');
  std::erase_if(lines, [](const std::string& line) { return trimmed(line).empty(); });
  return lines;
}

std::vector<std::string> words_of(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  return words;
}

std::vector<std::string> bare_words(std::string_view text) {
  auto words = words_of(lower_case(text));
  for (auto& word : words) {
    word.erase(word.find_last_not_of("`'\").,;:!") + 1);
    word.erase(0, word.find_first_not_of("`'\"("));
  }
  std::erase(words, "");
  return words;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (auto& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

}  // namespace afresh
