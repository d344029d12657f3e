// The part of Repository that reads and writes single objects.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "common/git/repository.h"
#include "common/process/coprocess.h"
#include "common/text/text.h"

namespace afresh {
namespace {

std::vector<std::string> object_reader() {
  return {"cat-file", "--batch-command"};
}

std::string request_for(std::string_view what, std::string_view revision) {
  if (revision.find_first_of(std::string_view("\n\0", 2)) != std::string_view::npos) {
    throw GitError("a revision cannot hold a line break or a NUL byte");
  }
  return fmt::format("{} {}\n", what, revision);
}

// "ID TYPE SIZE", or else the revision and a word for what is wrong with it.
std::optional<ObjectInfo> read_info(Coprocess& git) {
  const auto line = git.read_until('\n');
  const auto words = split(line, ' ');
  if (words.size() != 3 || line.back() < '0' || line.back() > '9') return std::nullopt;
  return ObjectInfo{words[0], words[1], std::stoull(words[2])};
}

// "NAME <EMAIL> TIME ZONE". A person's settings may hold what would end a part early.
std::string signature_of(const Author& author) {
  const auto plain = [](std::string part, std::string_view otherwise) {
    std::erase_if(part, [](char c) { return c == '<' || c == '>' || c == '\n' || c == '\0'; });
    return std::string(trimmed(part).empty() ? otherwise : trimmed(part));
  };
  const auto now = std::time(nullptr);
  return fmt::format("{} <{}> {} {:%z}", plain(author.name, "afresh"),
                     plain(author.email, "afresh@localhost"), now, fmt::localtime(now));
}

std::string as_message(std::string text) {
  std::erase(text, '\0');  // A model's summary may hold one, and git would refuse it.
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

// For git's programs that read a path as C would.
std::string quoted_path(std::string_view path) {
  std::string text = "\"";
  for (const unsigned char byte : path) text += fmt::format("\\{:03o}", byte);
  return text + '"';
}

}  // namespace

std::vector<std::optional<ObjectInfo>> Repository::look_up(
    const std::vector<std::string>& revisions) const {
  std::string requests;
  for (const auto& revision : revisions) requests += request_for("info", revision);
  std::vector<std::optional<ObjectInfo>> found;
  if (revisions.empty()) return found;
  consult(object_reader(), [&](Coprocess& git) {
    git.send(requests);
    while (found.size() < revisions.size()) found.push_back(read_info(git));
  });
  return found;
}

std::vector<std::string> Repository::ids_of(const std::vector<std::string>& revisions) const {
  std::vector<std::string> ids;
  for (auto& object : look_up(revisions)) {
    if (!object) throw GitError(fmt::format("git has no object {}", revisions[ids.size()]));
    ids.push_back(std::move(object->id));
  }
  return ids;
}

std::vector<CommitId> Repository::present(const std::vector<CommitId>& commits) const {
  std::vector<std::string> ids;
  for (const auto& commit : commits) {
    if (commit.valid()) ids.push_back(commit.text);
  }
  std::vector<CommitId> found;
  for (auto& object : look_up(ids)) {
    if (object && object->type == "commit") found.push_back({std::move(object->id)});
  }
  return found;
}

std::string Repository::tree_of(const CommitId& commit) const {
  return ids_of({commit.text + "^{tree}"}).front();
}

std::string Repository::read_blob(const std::string& revision) const {
  const auto request = request_for("contents", revision);
  std::optional<ObjectInfo> object;
  std::string bytes;
  consult(object_reader(), [&](Coprocess& git) {
    git.send(request);
    object = read_info(git);
    if (!object) return;
    bytes = git.read(object->bytes);
    git.read_until('\n');
  });
  if (!object || object->type != "blob") throw GitError("git has no file " + revision);
  return bytes;
}

std::string Repository::write_object(const std::string& type, std::string_view bytes) const {
  const TemporaryFolder folder(own_ ? git_dir_ : fs::temp_directory_path());
  const auto file = fs::absolute(folder.path() / "object");
  write_file(file, bytes);
  std::string id;
  consult({"hash-object", "-t", type, "-w", "--no-filters", "--stdin-paths"}, [&](Coprocess& git) {
    git.send(quoted_path(file.native()) + '\n');
    id = git.read_until('\n');
  });
  return id;
}

CommitId Repository::commit_tree(const std::string& tree, const std::vector<CommitId>& parents,
                                 const std::string& message, const Author& author) const {
  // After a colon, the suffix would be read as part of a path.
  std::vector revisions{tree.find(':') == std::string::npos ? tree + "^{tree}" : tree};
  for (const auto& parent : parents) revisions.push_back(parent.text + "^{commit}");
  const auto ids = ids_of(revisions);
  auto text = fmt::format("tree {}\n", ids.front());
  for (auto id = ids.begin() + 1; id != ids.end(); ++id) {
    if (std::find(ids.begin(), id, *id) == id) text += fmt::format("parent {}\n", *id);
  }
  text +=
      fmt::format("author {0}\ncommitter {0}\n\n{1}", signature_of(author), as_message(message));
  return {write_object("commit", text)};
}

std::vector<CommitId> Repository::commit_series(const CommitId& parent,
                                                const std::vector<CommitStep>& steps,
                                                const Author& author) const {
  // It wants a branch to work on, and leaves alone one that is emptied again.
  constexpr std::string_view branch = "refs/afresh-series";
  const auto signature = signature_of(author);
  auto script = fmt::format("reset {}\nfrom {}\n", branch, parent.text);
  for (const auto& step : steps) {
    const auto message = as_message(step.message);
    script += fmt::format("commit {}\nmark :1\ncommitter {}\ndata {}\n{}", branch, signature,
                          message.size(), message);
    for (const auto& [path, before, after] : step.changes)
      script += fmt::format("M {} {} {}\n", after.mode, after.id, quoted_path(path));
    script += "\nget-mark :1\n";
  }
  script += fmt::format("reset {}\ndone\n", branch);
  std::vector<CommitId> commits;
  // Left to itself it would unpack a small pack, with a sync for each object.
  const GitCall call{{"-c", "fastimport.unpackLimit=0", "fast-import", "--quiet", "--done"},
                     std::move(script)};
  for (auto& line : split(git(call), '\n')) commits.push_back({std::move(line)});
  if (own_) merge_packs_if_many({});
  return commits;
}

}  // namespace afresh
