#include "common/git/repository.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "common/errors.h"
#include "common/git/git_turn.h"
#include "common/git/servants.h"
#include "common/limits.h"
#include "common/process/coprocess.h"
#include "common/text/text.h"

namespace afresh {
namespace {

constexpr std::string_view no_commit = "0000000000000000000000000000000000000000";

// These outrank any config file.
constexpr std::array fixed_settings{
    "core.fsync=committed,reference",
    // In a batch, objects appear in no fixed order, so a crash could leave a commit without a tree.
    "core.fsyncMethod=fsync",
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.useReplaceRefs=false",
    "core.filesRefLockTimeout=5000",  // Milliseconds to wait for another writer.
    "core.packedRefsTimeout=5000",
    "gc.auto=0",
    "maintenance.auto=false",
};

// Naming what passes keeps out both model keys and GIT_* variables.
Environment environment_with(std::initializer_list<std::string_view> inherited) {
  auto environment = current_environment();
  std::erase_if(environment, [&](const auto& variable) {
    return std::ranges::find(inherited, variable.first) == inherited.end();
  });
  environment.insert({{"LC_ALL", "C"},
                      {"GIT_GRAFT_FILE", ""},
                      {"GIT_NO_LAZY_FETCH", "1"},
                      {"GIT_OPTIONAL_LOCKS", "0"},  // Or `status` would rewrite a user's index.
                      {"GIT_TERMINAL_PROMPT", "0"}});
  return environment;
}

// Each step can be repeated or raced, which `git init` cannot. HEAD makes it a repository.
void make_bare_repository(const fs::path& git_dir) {
  fs::create_directories(git_dir / "objects/pack");
  fs::create_directories(git_dir / "refs");
  replace_file(git_dir / "config",
               "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[gc]\n\tauto = 0\n");
  replace_file(git_dir / "HEAD", "ref: refs/heads/main\n");
}

[[noreturn]] void fail(const GitCall& call, const Finished& finished) {
  const auto subcommand = std::ranges::find_if(call.arguments, [](const std::string& word) {
    return !word.starts_with('-') && word.find('=') == std::string::npos;
  });
  const auto said = trimmed(finished.errors.empty() ? finished.output : finished.errors);
  throw GitError(fmt::format("git {} failed with status {}: {}",
                             subcommand == call.arguments.end() ? "" : *subcommand,
                             finished.exit_code, excerpt(said, limits::failure_bytes)));
}

// A signal ends git without a word.
Finished with_signal_named(Finished finished) {
  if (const char* cause = ::sigdescr_np(finished.exit_code - 128);
      finished.exit_code > 128 && cause && finished.errors.empty()) {
    finished.errors = cause;
  }
  return finished;
}

// For the subcommands that say no with status 1.
Finished ask(const Repository& repository, const GitCall& call) {
  auto finished = repository.try_git(call);
  if (finished.exit_code > 1) fail(call, finished);
  return finished;
}

// An empty `expected` accepts whatever the ref holds.
std::string ref_instruction(const RefUpdate& update, std::string_view expected = {}) {
  if (update.ref.find('\0') != std::string::npos) throw GitError("a ref cannot hold a NUL byte");
  return fmt::format("update {1}{0}{2}{0}{3}{0}", '\0', update.ref,
                     update.commit.empty() ? no_commit : update.commit.text, expected);
}

}  // namespace

std::string index_record(const std::string& path, const TreeEntry& entry) {
  return fmt::format("{} {}\t{}{}", entry.mode, entry.id, path, '\0');
}

Repository::Repository(fs::path git_dir, Environment environment, bool own)
    : git_dir_(std::move(git_dir)), environment_(std::move(environment)), own_(own) {
  environment_["GIT_DIR"] = git_dir_.string();
}

Repository Repository::own(const fs::path& git_dir, std::shared_ptr<GitServants> servants) {
  if (!fs::exists(git_dir / "HEAD")) make_bare_repository(git_dir);
  auto environment = environment_with({"PATH", "LD_LIBRARY_PATH", "TMPDIR", "TZ"});
  environment.insert({{"GIT_CONFIG_GLOBAL", "/dev/null"},
                      {"GIT_CONFIG_NOSYSTEM", "1"},
                      {"GIT_ATTR_NOSYSTEM", "1"}});
  Repository repository(fs::absolute(git_dir), std::move(environment), true);
  repository.servants_ = std::move(servants);
  return repository;
}

Repository Repository::users(const fs::path& git_dir) {
  return {fs::absolute(git_dir),
          environment_with(
              {"PATH", "LD_LIBRARY_PATH", "TMPDIR", "TZ", "HOME", "XDG_CONFIG_HOME", "EMAIL"}),
          false};
}

Invocation Repository::invocation_of(const GitCall& call) const {
  Invocation invocation{.words = {"git"},
                        .directory = call.directory.empty() ? git_dir_ : call.directory,
                        .environment = call.environment,
                        .input = call.input,
                        .input_file = call.input_file,
                        .output_file = call.output_file};
  invocation.environment.insert(environment_.begin(), environment_.end());
  auto& words = invocation.words;
  for (const auto* setting : fixed_settings) words.insert(words.end(), {"-c", setting});
  words.insert(words.end(), call.arguments.begin(), call.arguments.end());
  return invocation;
}

Finished Repository::try_git(const GitCall& call) const {
  const GitTurn turn(call.stop);
  return with_signal_named(run_program(invocation_of(call), call.stop));
}

void Repository::consult(std::vector<std::string> arguments,
                         const std::function<void(Coprocess&)>& talk) const {
  const GitCall call{std::move(arguments)};
  try {
    if (!servants_) {
      Coprocess git(invocation_of(call));
      talk(git);
      return;
    }
    // A servant would not notice that its repository was made anew or pruned. Whoever does that,
    // in any process, gives HEAD a new time.
    const auto made = fs::last_write_time(git_dir_ / "HEAD").time_since_epoch().count();
    servants_->consult(
        fmt::format("{} {} {}", made, git_dir_.native(), fmt::join(call.arguments, "\n")),
        [&] { return invocation_of(call); }, talk);
  } catch (const Coprocess::Ended& ended) {
    fail(call, with_signal_named(ended.finished));
  }
}

std::string Repository::git(const GitCall& call) const {
  auto finished = try_git(call);
  if (!finished.succeeded()) fail(call, finished);
  if (finished.output.ends_with('\n')) finished.output.pop_back();
  return std::move(finished.output);
}

std::optional<CommitId> Repository::resolve(const std::string& revision) const {
  const auto answer = ask(*this, {.arguments = {"rev-parse", "--verify", "--quiet",
                                                "--end-of-options", revision + "^{commit}"}});
  CommitId commit{std::string(trimmed(answer.output))};
  constexpr std::size_t sha256_digits = 64;
  if (commit.text.size() == sha256_digits) {
    throw SettingsError(fmt::format("{} uses SHA-256; afresh needs a repository that uses SHA-1",
                                    git_dir_.string()));
  }
  if (!answer.succeeded() || !commit.valid()) return std::nullopt;
  return commit;
}

bool Repository::is_ancestor(const CommitId& ancestor, const CommitId& descendant) const {
  return ask(*this, {.arguments = {"merge-base", "--is-ancestor", "--end-of-options", ancestor.text,
                                   descendant.text}})
      .succeeded();
}

MergedTree Repository::merge(const CommitId& ours, const CommitId& theirs) const {
  const GitCall call{
      {"merge-tree", "--write-tree", "--name-only", "-z", "--no-messages", ours.text, theirs.text}};
  const auto finished = ask(*this, call);
  auto fields = split(finished.output, '\0');
  std::erase(fields, "");
  if (fields.empty()) fail(call, finished);
  return {fields.front(), finished.succeeded(), {fields.begin() + 1, fields.end()}};
}

void Repository::change_refs(const std::string& instructions) const {
  consult({"update-ref", "--no-deref", "-z", "--stdin"}, [&](Coprocess& git) {
    git.send(fmt::format("start{0}{1}commit{0}", '\0', instructions));
    while (git.read_until('\n') != "commit: ok") {
    }
  });
}

void Repository::update_refs(const std::vector<RefUpdate>& updates) const {
  if (updates.empty()) return;
  std::string instructions;
  for (const auto& update : updates) instructions += ref_instruction(update);
  change_refs(instructions);
}

bool Repository::move_ref(const std::string& ref, const CommitId& from, const CommitId& to) const {
  try {
    change_refs(ref_instruction({ref, to}, from.empty() ? no_commit : from.text));
    return true;
  } catch (const GitError&) {
    if (resolve(ref).value_or(CommitId{}) != from) return false;
    throw;
  }
}

}  // namespace afresh
