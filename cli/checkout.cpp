#include "cli/checkout.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "common/errors.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// git as the user would run it here, but that it never refreshes their index.
Finished git_here(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "--no-optional-locks", "-c", "core.fsmonitor=false"});
  auto environment = current_environment();
  std::erase_if(environment, [](const auto& variable) {
    return variable.first.find("_API_KEY") != std::string::npos;
  });
  return run_program({.words = std::move(arguments), .environment = std::move(environment)});
}

}  // namespace

Checkout::Checkout(Repository repository, fs::path home)
    : repository_(std::move(repository)), home_(std::move(home)) {}

Checkout Checkout::here() {
  const auto found =
      git_here({"rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"});
  const auto lines = split(found.output, '\n');
  if (found.succeeded() && lines.size() == 2) {
    return {Repository::users(lines[0]), fs::canonical(lines[1])};
  }
  if (found.errors.find("not a git repository") == std::string::npos) {
    throw SettingsError(
        fmt::format("git cannot read the repository here: {}", trimmed(found.errors)));
  }
  throw SettingsError(fmt::format(
      "{} is not in a git repository. Go to one, name one with -C DIR, or run `git init` here.",
      fs::current_path().string()));
}

RepositoryId Checkout::id() const {
  const auto head = repository_.resolve("HEAD").value_or(CommitId{});
  // For a new project this is the empty commit that its first run starts from.
  const auto root = repository_.git(
      {{"rev-list", "--first-parent", "--max-parents=0", head.empty() ? base().text : head.text}});
  return {root.substr(0, 16)};
}

CommitId Checkout::base() const {
  if (ask({"rev-parse", "--is-shallow-repository"}) == "true") {
    throw SettingsError("a shallow clone is not supported. Run `git fetch --unshallow` first.");
  }
  if (!ask({"config", "--get-regexp", R"(^remote\..*\.promisor$)", "true"}).empty()) {
    throw SettingsError("a partial clone is not supported. Clone it again without --filter.");
  }
  if (const auto head = repository_.resolve("HEAD")) return *head;
  // Dated by the repository's folder, so that it is the same commit each time.
  const auto made =
      std::chrono::file_clock::to_sys(fs::last_write_time(repository_.git_dir() / "HEAD"));
  const auto date = fmt::format(
      "@{} +0000", std::chrono::floor<std::chrono::seconds>(made).time_since_epoch().count());
  const auto who = author();
  return {repository_.git({.arguments = {"commit-tree", "--no-gpg-sign", "-m", "Start the project",
                                         repository_.git({{"mktree"}})},
                           .environment = {{"GIT_AUTHOR_NAME", who.name},
                                           {"GIT_AUTHOR_EMAIL", who.email},
                                           {"GIT_AUTHOR_DATE", date},
                                           {"GIT_COMMITTER_NAME", who.name},
                                           {"GIT_COMMITTER_EMAIL", who.email},
                                           {"GIT_COMMITTER_DATE", date}}})};
}

Author Checkout::author() const {
  const auto name = ask({"config", "user.name"});
  const auto email = ask({"config", "user.email"});
  return {name.empty() ? "afresh" : name, email.empty() ? "afresh@localhost" : email};
}

std::vector<std::string> Checkout::caveats(const CommitId& base) const {
  std::vector<std::string> notes;
  if (!git_here({"status", "--porcelain"}).output.empty()) {
    notes.emplace_back(
        "the run starts from HEAD; your uncommitted changes stay here, unseen by it");
  }
  if (!trimmed(git_here({"rev-parse", "--show-prefix"}).output).empty()) {
    notes.emplace_back("commands and globs start at the repository's root, not in this folder");
  }
  if (!ask({"ls-tree", base.text, ".gitmodules"}).empty()) {
    notes.emplace_back(
        "submodules are not supported: their folders are empty unless --setup fills them");
  }
  if (ask({"cat-file", "blob", base.text + ":.gitattributes"}).find("filter=lfs") !=
      std::string::npos) {
    notes.emplace_back("Git LFS is not supported: its files are only pointers in the run");
  }
  return notes;
}

void Checkout::require_new_branch(const std::string& branch) const {
  const auto ref = "refs/heads/" + branch;
  if (branch.starts_with('-') || branch == "HEAD" ||
      !repository_.try_git({{"check-ref-format", ref}}).succeeded()) {
    throw SettingsError(
        fmt::format("git does not allow '{}' as a branch. Choose another --branch.", branch));
  }
  const auto top = "refs/heads/" + branch.substr(0, branch.find('/'));
  for (const auto& other : split(ask({"for-each-ref", "--format=%(refname)", top}), '\n')) {
    if (!(ref + "/").starts_with(other + "/") && !other.starts_with(ref + "/")) continue;
    throw SettingsError(
        fmt::format("the branch {} exists already, and the run needs {} for itself. Give another "
                    "--name or --branch.",
                    other.substr(std::string_view("refs/heads/").size()), branch));
  }
}

std::uint32_t Checkout::next_run_number() const {
  std::uint32_t last = 0;
  const auto refs =
      ask({"for-each-ref", "--format=%(refname)", "refs/heads/afresh", "refs/afresh/*/branch"});
  for (const auto& ref : split(refs, '\n')) {
    constexpr std::string_view mark = "/afresh/r";
    const auto at = ref.find(mark);
    std::uint32_t number = 0;
    if (at != std::string::npos)
      std::from_chars(ref.data() + at + mark.size(), ref.data() + ref.size(), number);
    last = std::max(last, number);
  }
  return last + 1;
}

std::string Checkout::why_left_alone(const std::string& branch, const CommitId& head) const {
  const auto ref = "refs/heads/" + branch;
  return obstacle(ref, repository_.resolve(ref), head);
}

std::string Checkout::advance_branch(const std::string& branch, const CommitId& head) const {
  const auto ref = "refs/heads/" + branch;
  const auto current = repository_.resolve(ref);
  if (auto why = obstacle(ref, current, head); !why.empty() || current == head) return why;
  try {
    return repository_.move_ref(ref, current.value_or(CommitId{}), head) ? ""
                                                                         : "it has just been moved";
  } catch (const GitError& error) {
    return headline(error.what(), 200);
  }
}

std::string Checkout::obstacle(const std::string& ref, const std::optional<CommitId>& current,
                               const CommitId& head) const {
  if (current == head) return {};
  if (current && !repository_.is_ancestor(*current, head)) return "it has commits of yours";
  const auto worktrees = split(ask({"worktree", "list", "--porcelain", "-z"}), '\0');
  return std::ranges::count(worktrees, "branch " + ref) > 0 ? "it is checked out" : "";
}

// Empty if git has no answer.
std::string Checkout::ask(std::vector<std::string> arguments) const {
  const auto finished = repository_.try_git({std::move(arguments)});
  return finished.succeeded() ? std::string(trimmed(finished.output)) : "";
}

}  // namespace afresh
