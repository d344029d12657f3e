#pragma once
// A model sees and writes UTF-8 with LF, whatever a file holds.

#include <string>
#include <string_view>

namespace afresh {

// CRLF becomes LF, and a byte that is not UTF-8 is taken for Latin-1.
std::string as_model_sees(std::string_view bytes);

// The file with the one place that the model sees as `old_text` changed. New text takes the file's
// encoding and its line's ending; every other byte stays. Throws ToolRefusal.
std::string edited(std::string_view bytes, std::string_view old_text, std::string_view new_text);

}  // namespace afresh
