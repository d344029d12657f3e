#pragma once
// Reads what compilers and linters print.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "common/sources/tracked_paths.h"

namespace afresh {

// In rising order.
enum class Severity : std::uint8_t {
  note,
  warning,
  mention,  // `file:line: text`, as in any log.
  finding,  // `file:line:column: text`, as from a linter.
  error,
};

struct Diagnostic {
  Severity severity{};  // Never a note: notes are part of the text.
  // The tracked file to mend. For a place in any other file, as in a template of the system's, it
  // is the nearest tracked file that led there. Empty if none did.
  std::string file{};
  std::string headline{};  // The place and the message.
  std::string text{};      // With its source lines and notes.
};

// In the order of the output, and each once. `folder` is where the command starts its work.
std::vector<Diagnostic> read_diagnostics(std::string_view output, const TrackedPaths& paths,
                                         std::string folder = {});

}  // namespace afresh
