// The part of Repository that compares trees. `ls-tree` knows no globs and has no batch mode, so
// listing a tree is a comparison too.

#include <fmt/format.h>

#include "common/git/repository.h"
#include "common/process/coprocess.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// `raw` is "OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS".
TreeChange change_of(std::string_view raw, std::string path) {
  const auto words = split(raw, ' ');
  return {std::move(path), {words.at(0), words.at(2)}, {words.at(1), words.at(3)}};
}

}  // namespace

std::vector<TreeChange> Repository::diff(std::string_view from, std::string_view to,
                                         const std::vector<std::string>& pathspecs) const {
  std::vector<std::string> words{
      "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", "--raw"};
  std::vector<TreeChange> found;
  if (!servants_) {
    // Its batch mode takes only ids, and finding those would start git a second time.
    words.insert(words.end(), {"--end-of-options", std::string(from), std::string(to), "--"});
    words.insert(words.end(), pathspecs.begin(), pathspecs.end());
    auto fields = split(git({std::move(words)}), '\0');
    for (std::size_t at = 0; at + 1 < fields.size(); at += 2)
      found.push_back(change_of(std::string_view(fields[at]).substr(1), std::move(fields[at + 1])));
    return found;
  }
  const auto trees = ids_of({fmt::format("{}^{{tree}}", from), fmt::format("{}^{{tree}}", to)});
  words.insert(words.end(), {"--stdin", "--"});
  words.insert(words.end(), pathspecs.begin(), pathspecs.end());
  consult(std::move(words), [&](Coprocess& git) {
    // It repeats both lines, and puts the changes between them.
    git.send(fmt::format("{} {}\n\n", trees[0], trees[1]));
    if (git.read_until('\n').empty()) throw GitError("git diff-tree cannot read a tree");
    while (git.read(1) == ":") {
      const auto raw = git.read_until('\0');
      found.push_back(change_of(raw, git.read_until('\0')));
    }
  });
  return found;
}

std::vector<TreeChange> Repository::changes(std::string_view from, std::string_view to,
                                            const std::vector<std::string>& globs) const {
  std::vector<std::string> pathspecs;
  for (std::string_view glob : globs) {
    while (glob.starts_with("./") || glob.starts_with('/')) glob.remove_prefix(glob.find('/') + 1);
    pathspecs.push_back(fmt::format(":(top,glob){}", glob));
  }
  return diff(from, to, pathspecs);
}

std::vector<std::string> Repository::changed_paths(const CommitId& from, const CommitId& to,
                                                   const std::vector<std::string>& globs) const {
  std::vector<std::string> paths;
  for (auto& change : changes(from.text, to.text, globs)) paths.push_back(std::move(change.path));
  return paths;
}

std::vector<std::string> Repository::files(const CommitId& commit,
                                           const std::vector<std::string>& globs) const {
  std::vector<std::string> paths;
  for (auto& change : changes(empty_tree, commit.text, globs)) {
    if (change.after.is_file()) paths.push_back(std::move(change.path));
  }
  return paths;
}

std::optional<TreeEntry> Repository::entry_at(std::string_view tree,
                                              const std::string& path) const {
  const auto plain = fs::path(path).lexically_normal().native();
  auto found = diff(empty_tree, tree, {":(top,literal)" + plain});
  if (found.size() != 1 || found.front().path != plain) return std::nullopt;
  return std::move(found.front().after);
}

}  // namespace afresh
