#include "tests/support/scratch_repository.h"

namespace afresh {

ScratchRepository::ScratchRepository() {
  git({"init", "--quiet", "--initial-branch=main"});
  // In the repository's own config, so that afresh finds the identity too.
  const auto config = path() / ".git/config";
  write_file(config, read_file(config) +
                         "[user]\n\tname = Test User\n\temail = user@example.com\n"
                         "[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n");
}

void ScratchRepository::write(const fs::path& name, std::string_view bytes) const {
  fs::create_directories((path() / name).parent_path());
  write_file(path() / name, bytes);
}

std::string ScratchRepository::read(const fs::path& name) const {
  return read_file(path() / name);
}

CommitId ScratchRepository::commit(const std::string& message) const {
  git({"add", "--all"});
  git({"commit", "--quiet", "--allow-empty", "--message", message});
  return {git({"rev-parse", "HEAD"})};
}

std::string ScratchRepository::git(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), "git");
  auto finished = run_program({.words = std::move(arguments),
                               .directory = path(),
                               .environment = {{"PATH", current_environment()["PATH"]},
                                               {"GIT_CONFIG_GLOBAL", "/dev/null"},
                                               {"GIT_CONFIG_NOSYSTEM", "1"}}});
  if (!finished.succeeded()) throw GitError(finished.errors + finished.output);
  if (finished.output.ends_with('\n')) finished.output.pop_back();
  return std::move(finished.output);
}

Repository ScratchRepository::repository() const {
  return Repository::users(path() / ".git");
}

}  // namespace afresh
