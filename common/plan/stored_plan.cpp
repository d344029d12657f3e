#include "common/plan/stored_plan.h"

#include <fmt/format.h>

#include "common/limits.h"
#include "common/sources/selection.h"
#include "common/sources/tree_files.h"

namespace afresh {
namespace {

constexpr const char* name_in_parcel = "plan";

}  // namespace

CommitId plan_parcel(const Repository& repository, std::string text) {
  return parcel_of_texts(repository, {{name_in_parcel, std::move(text)}});
}

Plan stored_plan(const Repository& repository, const CommitId& commit, const PlanFile& file) {
  const auto found = file.parcel.empty()
                         ? find_tree_file(repository, commit.text, file.path)
                         : find_tree_file(repository, file.parcel.text, name_in_parcel);
  if (!found) throw SourceProblem(fmt::format("the plan {} is not on the branch.", file.path));
  if (found->bytes > limits::plan_bytes) throw_plan_too_large(file.path);
  return read_plan(repository.read_blob(found->blob), file.path);
}

}  // namespace afresh
