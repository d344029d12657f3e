#include "common/sources/printed.h"

#include <fmt/format.h>

#include <sstream>

#include "common/limits.h"
#include "common/sources/tree_files.h"

namespace afresh {

CommitId pack_printed(const Repository& repository, Printed printed) {
  auto& finished = printed.finished;
  std::map<std::string, std::string> texts{
      {"errors", std::move(finished.errors)},
      {"root", std::move(printed.root)},
      {"status", fmt::format("{} {:d}", finished.exit_code, finished.timed_out)}};
  texts["output"] = std::move(finished.output);
  return parcel_of_texts(repository, texts);
}

Printed unpack_printed(const Repository& repository, const CommitId& parcel) {
  const auto text = [&](const std::string& name) {
    const auto file = find_tree_file(repository, parcel.text, name);
    if (!file || file->bytes > 2 * limits::listing_bytes)
      throw GitError(fmt::format("{} does not hold what a command printed", parcel.text));
    return repository.read_blob(file->blob);
  };
  Printed printed{{.output = text("output"), .errors = text("errors")}, text("root")};
  std::istringstream(text("status")) >> printed.finished.exit_code >> printed.finished.timed_out;
  return printed;
}

}  // namespace afresh
