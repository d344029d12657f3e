#include "orchestrator/landing/vault.h"

#include <fmt/format.h>

#include "common/text/text.h"

namespace afresh {

RunRefs::RunRefs(Repository repository, const RunId& run)
    : repository_(std::move(repository)), prefix_(fmt::format("refs/afresh/{}/", run.text)) {}

void RunRefs::reset(const CommitId& base, const CommitId& head) const {
  remove_stale_locks();
  repository_.update_refs({{prefix_ + "base", base}, {prefix_ + "branch", head}});
}

void RunRefs::pin(const std::vector<CommitId>& commits) const {
  if (commits.empty()) return;
  std::vector<RefUpdate> updates;
  updates.reserve(commits.size());
  for (const auto& commit : commits) updates.push_back({prefix_ + "pins/" + commit.text, commit});
  repository_.update_refs(updates);
}

void RunRefs::move_branch(const CommitId& from, const CommitId& to) const {
  const auto branch = prefix_ + "branch";
  if (repository_.move_ref(branch, from, to) || repository_.resolve(branch) == to) return;
  throw GitError(fmt::format("something else has moved {} in {}. Put it back at {}.", branch,
                             repository_.git_dir().string(), from.text));
}

void RunRefs::remove_stale_locks() const {
  const auto folder = repository_.git_dir() / prefix_;
  if (!fs::exists(folder)) return;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".lock") fs::remove(entry.path());
  }
}

void RunRefs::erase() const {
  remove_stale_locks();
  std::vector<RefUpdate> deletions;
  const auto names = repository_.git({{"for-each-ref", "--format=%(refname)", prefix_}});
  for (auto& name : split(names, '\n')) deletions.push_back({std::move(name)});
  if (!deletions.empty()) repository_.update_refs(deletions);
}

Repository Vault::repository(const RepositoryId& id) const {
  if (!id.valid()) throw GitError("the request names no repository");
  return Repository::own(folder_ / (id.text + ".git"));
}

RunRefs Vault::refs(const RepositoryId& id, const RunId& run) const {
  return {repository(id), run};
}

std::vector<CommitId> Vault::tips(const RepositoryId& id) const {
  const auto listed = repository(id).git(
      {{"for-each-ref", "--count=64", "--sort=-committerdate", "--format=%(objectname)",
        "refs/afresh/*/base", "refs/afresh/*/branch"}});
  std::vector<CommitId> commits;
  for (auto& line : split(listed, '\n')) commits.push_back({std::move(line)});
  return commits;
}

void Vault::compact(const RepositoryId& id, const std::stop_token& stop) const {
  repository(id).git({.arguments = {"gc", "--quiet", "--prune=1.hour.ago"}, .stop = stop});
}

}  // namespace afresh
