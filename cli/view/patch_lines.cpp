#include "cli/view/patch_lines.h"

namespace afresh {

PatchLine PatchLines::kind_of(std::string_view line) {
  if (line.starts_with("diff --git ")) {
    part_ = Part::header;
    return PatchLine::file;
  }
  if (part_ == Part::binary) return PatchLine::binary_data;
  if (line.starts_with("@@")) {
    part_ = Part::hunks;
    return PatchLine::hunk;
  }
  if (part_ == Part::hunks) {
    if (line.starts_with('+')) return PatchLine::added;
    if (line.starts_with('-')) return PatchLine::removed;
    return line.starts_with(' ') ? PatchLine::context : PatchLine::remark;
  }
  if (line.starts_with("GIT binary patch")) {
    part_ = Part::binary;
    return PatchLine::binary_start;
  }
  const bool names =
      line.starts_with("index ") || line.starts_with("--- ") || line.starts_with("+++ ");
  return names ? PatchLine::naming : PatchLine::header;
}

}  // namespace afresh
