#pragma once
// Making text from users, models and commands short and safe.

#include <string>
#include <string_view>
#include <vector>

namespace afresh {

// Replaces each byte sequence that is not UTF-8 with U+FFFD.
std::string valid_utf8(std::string_view bytes);

// For a terminal: valid UTF-8 in which control characters, but for newline and tab, are spelt out.
std::string printable(std::string_view bytes);

// The text without a terminal's colours and links.
std::string without_escapes(std::string_view text);

// At most `max_bytes` of valid UTF-8: the start and the end, and a mark where the middle was cut.
std::string excerpt(std::string_view bytes, std::size_t max_bytes);

// The first line that is not blank, as at most `max_bytes` of valid UTF-8.
std::string headline(std::string_view bytes, std::size_t max_bytes);

std::string_view trimmed(std::string_view text);

// The pieces between separators. A separator at the very end starts no further piece.
std::vector<std::string> split(std::string_view text, char separator);

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Meant to err on the high side for prose, code, numbers and other scripts alike.
std::size_t estimate_tokens(std::string_view text);

// Like excerpt(), but bounded by estimate_tokens().
std::string excerpt_tokens(std::string_view bytes, std::size_t max_tokens);

}  // namespace afresh
