#pragma once
// Single files of commits, read and written without a checkout.

#include <map>
#include <optional>
#include <string>

#include "common/git/repository.h"

namespace afresh {

struct TreeFile {
  std::string mode{};
  std::string blob{};
  std::size_t bytes{};
};

// The regular file at this path of a commit or tree, if there is one.
std::optional<TreeFile> find_tree_file(const Repository& repository, const std::string& tree,
                                       const std::string& path);

// A tree that differs from `tree` in this one file.
std::string tree_with_file(const Repository& repository, const std::string& tree,
                           const std::string& path, const TreeFile& file);

// A tree of plain files, by their names, which are words.
std::string tree_of_texts(const Repository& repository,
                          const std::map<std::string, std::string>& texts);

// A commit with no parent, in which texts too large for a message travel.
CommitId parcel_of_texts(const Repository& repository,
                         const std::map<std::string, std::string>& texts);

}  // namespace afresh
