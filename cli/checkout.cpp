#include "cli/checkout.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "common/errors.h"
#include "common/sha256.h"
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

Checkout::Checkout(Repository repository, fs::path home, fs::path root)
    : repository_(std::move(repository)), home_(std::move(home)), root_(std::move(root)) {}

Checkout Checkout::here() {
  const auto found = git_here(
      {"rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir", "--show-toplevel"});
  const auto lines = split(found.output, '\n');
  // With no worktree, it fails after the first two.
  if (lines.size() == (found.succeeded() ? 3 : 2)) {
    return {Repository::users(lines[0]), fs::canonical(lines[1]),
            found.succeeded() ? lines[2] : ""};
  }
  if (found.errors.find("not a git repository") == std::string::npos) {
    throw SettingsError(
        fmt::format("git cannot read the repository here: {}", trimmed(found.errors)));
  }
  throw SettingsError(fmt::format(
      "{} is not in a git repository. Go to one, name one with -C DIR, or run `git init` here.",
      fs::current_path().string()));
}

GitCall Checkout::in_worktree(std::vector<std::string> arguments, const fs::path& index) const {
  if (root_.empty()) {
    throw SettingsError("this needs checked-out files, and there are none here. Go to a worktree.");
  }
  GitCall call{.arguments = std::move(arguments),
               .directory = root_,
               .environment = {{"GIT_WORK_TREE", root_.string()}}};
  if (!index.empty()) {
    call.environment.emplace("GIT_INDEX_FILE", index.string());
    // A split index would put its other half beside the user's.
    call.arguments.insert(call.arguments.begin(), {"-c", "core.splitIndex=false"});
  }
  return call;
}

void Checkout::copy_index_to(const fs::path& index) const {
  const auto own = repository_.git_dir() / "index";
  if (!fs::exists(own)) {
    repository_.git(in_worktree({"read-tree", "--empty"}, index));
    return;
  }
  // git goes by the index's time to tell which files' times are too recent to trust.
  const auto written = fs::last_write_time(own);
  write_file(index, read_file(own));
  fs::last_write_time(index, written);
}

LfsStore Checkout::lfs() const {
  const auto chosen = ask({"config", "lfs.storage"});
  return LfsStore(home_ / (chosen.empty() ? "lfs" : chosen));
}

const Repository& Checkout::outgoing() const {
  if (!outgoing_) {
    outgoing_ = std::make_shared<Outgoing>();
    const auto& folder = outgoing_->folder.path();
    fs::create_directories(folder / "objects/info");
    write_file(folder / "objects/info/alternates", (home_ / "objects\n").string());
    if (is_shallow()) write_file(folder / "shallow", read_file(home_ / "shallow"));
  }
  return outgoing_->repository;
}

RepositoryId Checkout::id() const {
  const auto head = repository_.resolve("HEAD").value_or(CommitId{});
  // Where its history is cut, the orchestrator's copy is too, which would not do for other clones.
  if (is_shallow() && !head.empty()) {
    return {sha256(repository_.git({{"rev-list", "--max-parents=0", head.text}})).substr(0, 16)};
  }
  // For a new project this is the empty commit that its first run starts from.
  const auto root = repository_.git(
      {{"rev-list", "--first-parent", "--max-parents=0", head.empty() ? base().text : head.text}});
  return {root.substr(0, 16)};
}

CommitId Checkout::base() const {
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

void Checkout::require_new_branch(const std::string& branch) const {
  const auto ref = "refs/heads/" + branch;
  if (branch.starts_with('-') || branch == "HEAD" ||
      !repository_.try_git({{"check-ref-format", ref}}).succeeded()) {
    throw SettingsError(
        fmt::format("git does not allow '{}' as a branch. Choose another --branch.", branch));
  }
  // Each part becomes a file's name, with ".lock" at its end for a moment.
  constexpr std::size_t longest_part = 250;
  for (const auto& part : split(branch, '/')) {
    if (part.size() <= longest_part) continue;
    throw SettingsError(fmt::format(
        "git cannot store a branch with over {} bytes between slashes. Shorten --branch.",
        longest_part));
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

std::string Checkout::ask(std::vector<std::string> arguments) const {
  const auto finished = repository_.try_git({std::move(arguments)});
  return finished.succeeded() ? std::string(trimmed(finished.output)) : "";
}

}  // namespace afresh
