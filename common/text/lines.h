#pragma once
// Text as people save and type it.

#include <string>
#include <string_view>
#include <vector>

namespace afresh {

std::string_view without_byte_order_mark(std::string_view bytes);

// Without a byte order mark, and with LF for CRLF and CR.
std::string plain_lines(std::string_view bytes);

// Those that are not blank, without their LF or CRLF.
std::vector<std::string> filled_lines(std::string_view text);

// The last one that is not blank, trimmed.
std::string_view last_filled_line(std::string_view text);

// The pieces between runs of white space.
std::vector<std::string> words_of(std::string_view text);

// For comparing sentences: the words in lower case, without the marks of prose around them. Other
// marks stay, as `make -j` and `make j`, or `./a` and `../a`, say different things.
std::vector<std::string> bare_words(std::string_view text);

// Changes ASCII letters only.
std::string lower_case(std::string_view text);

}  // namespace afresh
