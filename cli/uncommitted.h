// Taking the user's uncommitted files into a run. Their index, files and stash are only read. Each
// call throws SettingsError.
#pragma once

#include <string>
#include <vector>

#include "cli/checkout.h"

namespace afresh {

// The untracked files that --include-ignored names.
std::vector<std::string> named_files(const Checkout& checkout,
                                     const std::vector<std::string>& globs);

// A commit in Checkout::outgoing() that holds these files byte for byte, and nothing else.
CommitId parcel_of_files(const Checkout& checkout, const std::vector<std::string>& paths);

// The rules of .git/info/exclude and of the user's own ignore file.
std::string personal_excludes(const Checkout& checkout);

// `index` is a copy of the user's.
void require_no_conflicts(const Checkout& checkout, const fs::path& index);

struct DirtyTree {
  std::string tree{};
  std::vector<std::string> nested_repositories{};  // Untracked, and left out.
};

// What `git add --all` would stage, less the files of `except`.
DirtyTree dirty_tree(const Checkout& checkout, const std::vector<std::string>& except = {});

}  // namespace afresh
