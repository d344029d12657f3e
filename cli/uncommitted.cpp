#include "cli/uncommitted.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/errors.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "worker/secrets.h"

namespace afresh {
namespace {

// They are put back before each step. More than this is work for --setup.
constexpr std::size_t most_named_files = 10'000;
constexpr std::uint64_t most_named_bytes = 1024 * limits::mib;
// They go with every lease.
constexpr std::size_t most_exclude_bytes = 64 * limits::kib;

[[noreturn]] void refuse_as_too_much(const std::string& limit) {
  throw SettingsError(fmt::format(
      "--include-ignored names more than {}. Have --setup make them in each clone instead.",
      limit));
}

std::vector<std::string> untracked_matches(const Checkout& checkout, std::string_view glob) {
  if (glob.ends_with('/')) glob.remove_suffix(1);
  return split(checkout.repository().git(checkout.in_worktree(
                   {"ls-files", "-z", "--others", "--", fmt::format(":(top,glob){}", glob),
                    fmt::format(":(top,glob){}/**", glob)})),
               '\0');
}

void require_no_model_key(const Secrets& secrets, const fs::path& file, const std::string& path) {
  if (!secrets.holds_model_key(read_file(file, 0, limits::mib))) return;
  throw SettingsError(
      fmt::format("{} holds your model key, which no worker's command may see. Take the key out of "
                  "it, or leave the file out of --include-ignored.",
                  path));
}

std::string without_comments(const fs::path& file) {
  std::string rules;
  if (!fs::is_regular_file(file)) return rules;
  auto text = read_file(file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  for (const auto& line : split(text, '\n')) {
    if (!trimmed(line).empty() && !line.starts_with('#')) rules += line + '\n';
  }
  return rules;
}

}  // namespace

std::vector<std::string> named_files(const Checkout& checkout,
                                     const std::vector<std::string>& globs) {
  std::set<std::string> paths;
  for (const auto& glob : globs) {
    auto matches = untracked_matches(checkout, glob);
    std::erase_if(matches,
                  [](const std::string& path) { return path.ends_with('/'); });  // A repository.
    if (matches.empty()) {
      throw SettingsError(fmt::format(
          "--include-ignored '{}' matches no ignored or untracked file. A glob starts at the "
          "repository's root, and tracked files are in the run anyway.",
          glob));
    }
    paths.insert(matches.begin(), matches.end());
    if (paths.size() > most_named_files)
      refuse_as_too_much(fmt::format("{} files", most_named_files));
  }
  return {paths.begin(), paths.end()};
}

CommitId parcel_of_files(const Checkout& checkout, const std::vector<std::string>& paths) {
  const auto& outgoing = checkout.outgoing();
  const Secrets secrets(current_environment());
  auto add =
      checkout.in_worktree({"-c", "core.fsync=none", "update-index", "--add", "-z", "--stdin"});
  std::uint64_t bytes = 0;
  for (const auto& path : paths) {
    add.input += path + '\0';
    const auto file = checkout.root() / path;
    if (fs::is_symlink(file)) continue;
    bytes += fs::file_size(file);
    if (bytes > most_named_bytes) refuse_as_too_much("1 GiB");
    require_no_model_key(secrets, file, path);
  }
  fs::create_directories(outgoing.git_dir() / "info");
  write_file(outgoing.git_dir() / "info/attributes", no_conversions);
  outgoing.git(add);
  // With a fixed date the same files make the same commit, which need not be sent again.
  return {outgoing.git(
      {{"hash-object", "-w", "-t", "commit", "--stdin"},
       fmt::format("tree {0}\nauthor {1}\ncommitter {1}\n\nIgnored files\n",
                   outgoing.git({{"write-tree"}}), "afresh <afresh@localhost> 1 +0000")})};
}

std::string personal_excludes(const Checkout& checkout) {
  fs::path own = checkout.ask({"config", "--type=path", "core.excludesFile"});
  if (own.empty()) {
    auto environment = current_environment();
    const fs::path config = environment["XDG_CONFIG_HOME"];
    own = (config.empty() ? fs::path(environment["HOME"]) / ".config" : config) / "git/ignore";
  }
  auto rules =
      without_comments(checkout.root() / own) + without_comments(checkout.home() / "info/exclude");
  if (rules.size() > most_exclude_bytes) {
    throw SettingsError(fmt::format(
        "{} and .git/info/exclude hold over {} KiB of rules. Move some into a .gitignore.",
        own.string(), most_exclude_bytes / limits::kib));
  }
  return rules;
}

void require_no_conflicts(const Checkout& checkout, const fs::path& index) {
  if (checkout.repository().git(checkout.in_worktree({"ls-files", "--unmerged"}, index)).empty())
    return;
  throw SettingsError(
      "your files have unresolved conflicts. Resolve them and `git add` them first.");
}

DirtyTree dirty_tree(const Checkout& checkout, const std::vector<std::string>& except) {
  const auto& repository = checkout.repository();
  const TemporaryFolder folder;
  const auto index = folder.path() / "index";
  checkout.copy_index_to(index);
  require_no_conflicts(checkout, index);
  const auto git = [&](std::vector<std::string> arguments, std::string input = {}) {
    auto call = checkout.in_worktree(std::move(arguments), index);
    call.input = std::move(input);
    return repository.git(call);
  };
  DirtyTree dirty;
  const std::set left_out(except.begin(), except.end());
  std::string untracked;
  for (auto& path : split(git({"ls-files", "-z", "--others", "--exclude-standard"}), '\0')) {
    if (path.ends_with('/')) {
      dirty.nested_repositories.push_back(std::move(path));
    } else if (!left_out.contains(path)) {
      untracked += path + '\0';
    }
  }
  git({"add", "--update"});
  git({"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, untracked);
  dirty.tree = git({"write-tree"});
  return dirty;
}

}  // namespace afresh
