#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/git/repository.h"

namespace afresh {

// A temporary repository with a checkout, on the branch main, with no commit yet. The machine's git
// settings do not reach git() or commit().
class ScratchRepository {
 public:
  ScratchRepository();

  [[nodiscard]] const fs::path& path() const { return folder_.path(); }

  // Makes the file's folders too.
  void write(const fs::path& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const fs::path& name) const;

  // Commits all files that are not ignored, even if none has changed.
  CommitId commit(const std::string& message = "change") const;

  // Returns stdout, less one final newline. Throws GitError unless git succeeds.
  std::string git(std::vector<std::string> arguments) const;

  // As afresh sees a user's repository.
  [[nodiscard]] Repository repository() const;

 private:
  TemporaryFolder folder_;
};

}  // namespace afresh
