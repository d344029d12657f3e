#include "worker/memory/project_tree.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "common/text/text.h"
#include "worker/sandbox/pinned_file.h"

namespace afresh {
namespace {

using Kind = ProjectTree::Kind;

constexpr unsigned most_links = 40;
constexpr std::size_t path_bytes = 4096;
// A walk that finds few files still ends soon.
constexpr std::size_t most_entries_walked = 10'000;

class CloneTree : public ProjectTree {
 public:
  explicit CloneTree(fs::path root) : root_(std::move(root)) {}

  Kind kind(const std::string& path) override {
    std::error_code ignored;
    const auto status = fs::symlink_status(root_ / path, ignored);
    if (fs::is_symlink(status)) return Kind::link;
    if (fs::is_directory(status)) return Kind::folder;
    return fs::is_regular_file(status) ? Kind::file : Kind::missing;
  }

  std::vector<std::string> names(const std::string& folder) override {
    std::vector<std::string> found;
    std::error_code error;
    for (fs::directory_iterator entry(root_ / folder, error), end; entry != end;
         entry.increment(error)) {
      found.push_back(entry->path().filename());
    }
    std::ranges::sort(found);
    return found;
  }

  std::string bytes(const std::string& path, std::size_t max_bytes) override {
    try {
      if (kind(path) == Kind::link) return fs::read_symlink(root_ / path);
      return read_file(PinnedFile(fs::canonical(root_) / path).path(), 0, max_bytes);
    } catch (const std::system_error&) {
      return {};
    }
  }

 private:
  fs::path root_;
};

class CommitTree : public ProjectTree {
 public:
  CommitTree(Repository repository, CommitId commit)
      : repository_(std::move(repository)), commit_(std::move(commit)) {}

  Kind kind(const std::string& path) override {
    if (path.empty()) return Kind::folder;
    const auto& entries = listing(folder_of(path));
    const auto found = entries.find(fs::path(path).filename());
    return found == entries.end() ? Kind::missing : found->second;
  }

  std::vector<std::string> names(const std::string& folder) override {
    std::vector<std::string> found;
    for (const auto& entry : listing(folder)) found.push_back(entry.first);
    return found;
  }

  std::string bytes(const std::string& path, std::size_t max_bytes) override {
    return repository_.git({{"cat-file", "blob", commit_.text + ":" + path}}).substr(0, max_bytes);
  }

 private:
  const std::map<std::string, Kind>& listing(const std::string& folder) {
    static const std::map<std::string, Kind> kinds{{"100644", Kind::file},
                                                   {"100755", Kind::file},
                                                   {"120000", Kind::link},
                                                   {"040000", Kind::folder}};
    const auto [place, is_new] = listings_.try_emplace(folder);
    if (!is_new) return place->second;
    const auto lines =
        repository_.git({{"ls-tree", "-z", "--full-tree", commit_.text + ":" + folder}});
    for (const auto& line : split(lines, '\0')) {
      const auto known = kinds.find(line.substr(0, line.find(' ')));
      if (known != kinds.end()) place->second[line.substr(line.find('\t') + 1)] = known->second;
    }
    return place->second;
  }

  Repository repository_;
  CommitId commit_;
  std::map<std::string, std::map<std::string, Kind>> listings_;
};

}  // namespace

std::optional<std::string> ProjectTree::resolve(std::string_view path) {
  if (path.size() > path_bytes) return std::nullopt;
  std::string reached;
  std::string rest(path);
  unsigned links = 0;
  while (!rest.empty()) {
    if (rest.starts_with('/')) return std::nullopt;
    const auto name = rest.substr(0, rest.find('/'));
    rest.erase(0, rest.find_first_not_of('/', name.size()));
    if (name == ".") continue;
    if (name == ".git" || (name == ".." && reached.empty())) return std::nullopt;
    const auto next = name == ".." ? folder_of(reached) : path_in(reached, name);
    const auto found = kind(next);
    if (found == Kind::missing || (found == Kind::file && !rest.empty())) return std::nullopt;
    if (found != Kind::link) {
      reached = next;
      continue;
    }
    if (++links > most_links) return std::nullopt;
    rest = path_in(bytes(next, path_bytes), rest);
  }
  return reached;
}

std::vector<std::string> ProjectTree::files_below(const std::string& path, std::size_t most) {
  std::vector<std::string> files;
  std::set<std::string> seen;
  std::deque<std::string> waiting{path};
  for (std::size_t walked = 0;
       !waiting.empty() && files.size() < most && walked < most_entries_walked; ++walked) {
    const auto next = resolve(waiting.front());
    waiting.pop_front();
    if (!next || !seen.insert(*next).second) continue;
    if (kind(*next) == Kind::file) {
      files.push_back(*next);
      continue;
    }
    for (const auto& name : names(*next)) waiting.push_back(path_in(*next, name));
  }
  return files;
}

std::unique_ptr<ProjectTree> tree_of_clone(const fs::path& clone) {
  return std::make_unique<CloneTree>(clone);
}

std::unique_ptr<ProjectTree> tree_of_commit(const Repository& repository, const CommitId& commit) {
  return std::make_unique<CommitTree>(repository, commit);
}

std::string path_in(std::string_view folder, std::string_view name) {
  return std::string(folder).append(folder.empty() || name.empty() ? "" : "/").append(name);
}

std::string folder_of(std::string_view path) {
  const auto slash = path.rfind('/');
  return std::string(path.substr(0, slash == std::string_view::npos ? 0 : slash));
}

}  // namespace afresh
