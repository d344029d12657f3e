#pragma once
// What each line of a patch from git is.

#include <cstdint>
#include <string_view>

namespace afresh {

enum class PatchLine : std::uint8_t {
  file,    // "diff --git ..."
  naming,  // Repeats the file's name, or gives its hashes.
  header,  // Tells of a mode or a rename.
  hunk,    // "@@ ..."
  added,
  removed,
  context,
  remark,  // Any other in a hunk, such as that a newline is missing.
  binary_start,
  binary_data
};

// A line's kind depends on those before it, so give it each, in order. It needs only their starts.
class PatchLines {
 public:
  PatchLine kind_of(std::string_view line);

 private:
  enum class Part : std::uint8_t { header, hunks, binary };

  Part part_ = Part::header;
};

}  // namespace afresh
