#pragma once
// The readers behind read_plan(). Each fills in a plan whose text is UTF-8, all but its keys, and
// throws SourceProblem with a text that starts with a line.

#include "common/plan/plan.h"

namespace afresh {

void read_checklist(Plan& plan);
void read_prd(Plan& plan);

}  // namespace afresh
