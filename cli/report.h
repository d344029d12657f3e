#pragma once
// What a person reads at the end of a run.

#include <string>

#include "cli/view/line.h"
#include "schemas/wire.h"

namespace afresh {

struct ReportContext {
  std::string flags{};       // What finds this run again, after a verb.
  bool fetched{};            // The user's repository has the refs that the report names.
  std::string left_alone{};  // Why their copy of the branch was not moved.
};

// What landed, what did not and where it is, what it cost, and what to type next.
Lines report_of(const RunStatus& status, const ReportContext& context, std::size_t columns);

}  // namespace afresh
