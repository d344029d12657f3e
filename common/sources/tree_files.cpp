#include "common/sources/tree_files.h"

#include <fmt/format.h>

namespace afresh {

std::optional<TreeFile> find_tree_file(const Repository& repository, const std::string& tree,
                                       const std::string& path) {
  auto entry = repository.entry_at(tree, path);
  if (!entry || !entry->is_file()) return std::nullopt;
  const auto blob = repository.look_up({entry->id}).front();
  if (!blob) throw GitError("git has lost the file " + entry->id);
  return TreeFile{std::move(entry->mode), std::move(entry->id), blob->bytes};
}

std::string tree_with_file(const Repository& repository, const std::string& tree,
                           const std::string& path, const TreeFile& file) {
  const TemporaryFolder folder;
  const Environment index{{"GIT_INDEX_FILE", folder.path() / "index"}};
  const auto git = [&](std::vector<std::string> arguments) {
    // A user's settings must not make this index sparse, or put half of it in their repository.
    arguments.insert(arguments.begin(),
                     {"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false"});
    return repository.git({.arguments = std::move(arguments), .environment = index});
  };
  git({"read-tree", tree});
  git({"update-index", "--add", "--replace", "--cacheinfo",
       fmt::format("{},{},{}", file.mode, file.blob, path)});
  return git({"write-tree"});
}

std::string tree_of_texts(const Repository& repository,
                          const std::map<std::string, std::string>& texts) {
  std::string entries;
  for (const auto& [name, text] : texts)
    entries += fmt::format("100644 blob {}\t{}\n", repository.write_blob(text), name);
  return repository.git({{"mktree"}, entries});
}

CommitId parcel_of_texts(const Repository& repository,
                         const std::map<std::string, std::string>& texts) {
  return repository.commit_tree(tree_of_texts(repository, texts), {}, "A parcel", {});
}

}  // namespace afresh
