#pragma once
// Changes, as a person reads them.

#include "cli/view/line.h"
#include "cli/view/patch_lines.h"
#include "schemas/wire.h"

namespace afresh {

// A line for each file, and their sum.
Lines stat_of(const Diff& diff, std::size_t columns);

// Turns a patch into lines, a piece at a time. Binary data is left out, and huge lines are cut.
class PatchReader {
 public:
  // The lines that this piece completes.
  Lines take(std::string_view piece);

 private:
  void end_line(Lines& lines);

  PatchLines kinds_;
  std::string start_;     // Of the present line...
  std::size_t length_{};  // ...and its bytes so far.
};

}  // namespace afresh
