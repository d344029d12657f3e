#include "orchestrator/landing/vault.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <set>

#include "common/git/lfs.h"
#include "common/git/patch_ref.h"
#include "common/git/servants.h"
#include "common/text/text.h"

namespace afresh {
namespace {

std::vector<CommitId> latest(const Repository& repository, unsigned count,
                             const std::vector<std::string>& patterns) {
  GitCall call{{"for-each-ref", fmt::format("--count={}", count), "--sort=-committerdate",
                "--format=%(objectname)"}};
  call.arguments.insert(call.arguments.end(), patterns.begin(), patterns.end());
  std::vector<CommitId> commits;
  for (auto& line : split(repository.git(call), '\n')) commits.push_back({std::move(line)});
  return commits;
}

void remove_old_files(const fs::path& folder) {
  if (!fs::exists(folder)) return;
  const auto recent = fs::file_time_type::clock::now() - std::chrono::hours(1);
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && entry.last_write_time() < recent) fs::remove(entry.path());
  }
}

}  // namespace

RunRefs::RunRefs(Repository repository, const RunId& run)
    : repository_(std::move(repository)),
      run_(run),
      prefix_(fmt::format("refs/afresh/{}/", run.text)) {}

void RunRefs::reset(const CommitId& base, const CommitId& head) const {
  remove_stale_locks();
  repository_.update_refs({{prefix_ + "base", base}, {prefix_ + "branch", head}});
}

void RunRefs::pin(const std::vector<CommitId>& commits) const {
  pin_under("pins/", commits);
}

void RunRefs::pin_parcels(const std::vector<CommitId>& commits) const {
  pin_under("parcels/", commits);
}

void RunRefs::pin_submodules_of(const CommitId& commit) const {
  std::set<CommitId> found;
  for (std::vector pending{commit}; !pending.empty();) {
    std::vector<CommitId> inner;
    for (const auto& entry : repository_.changes(empty_tree, pending.back().text)) {
      if (entry.after.is_submodule()) inner.push_back({entry.after.id});
    }
    pending.pop_back();
    for (const auto& each : repository_.present(inner)) {
      if (found.insert(each).second) pending.push_back(each);
    }
  }
  pin_parcels({found.begin(), found.end()});
}

void RunRefs::pin_under(const std::string& folder, const std::vector<CommitId>& commits) const {
  std::vector<RefUpdate> updates;
  for (const auto& commit : std::set(commits.begin(), commits.end())) {
    updates.push_back({prefix_ + folder + commit.text, commit});
  }
  repository_.update_refs(updates);
}

void RunRefs::pin_patch(const CommitId& patch) const {
  if (patch.valid()) repository_.update_refs({{patch_ref(run_, patch), patch}});
}

std::vector<KeptPatch> RunRefs::patches() const {
  std::vector<KeptPatch> kept;
  const auto listed = repository_.git(
      {{"for-each-ref", "--format=%(objectname) %(subject)", prefix_ + "patches/"}});
  for (const auto& line : split(listed, '\n')) {
    const auto space = line.find(' ');
    kept.push_back({headline(line.substr(space + 1), 200), {line.substr(0, space)}});
  }
  return kept;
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

Vault::Vault(fs::path folder)
    : folder_(std::move(folder)), servants_(std::make_shared<GitServants>()) {}

void Vault::tick() const {
  servants_->dismiss_old();
}

Repository Vault::repository(const RepositoryId& id) const {
  if (!id.valid()) throw GitError("the request names no repository");
  return Repository::own(folder_ / (id.text + ".git"), servants_);
}

RunRefs Vault::refs(const RepositoryId& id, const RunId& run) const {
  return {repository(id), run};
}

Tips Vault::tips(const ListTips& question) const {
  const auto own = repository(question.repository);
  Tips answer;
  if (!question.patches_of.empty()) {
    answer.patches = RunRefs(own, question.patches_of).patches();
  } else if (!question.lfs.empty()) {
    const LfsStore store(own);
    std::ranges::copy_if(question.lfs, std::back_inserter(answer.lfs),
                         [&](const std::string& oid) { return store.has(oid); });
  } else {
    answer.commits = latest(own, 64, {"refs/afresh/*/base", "refs/afresh/*/branch"});
    std::ranges::move(latest(own, 1024, {"refs/afresh/*/parcels/*"}),
                      std::back_inserter(answer.commits));
  }
  return answer;
}

void Vault::compact(const RepositoryId& id, const std::stop_token& stop) const {
  const auto own = repository(id);
  own.git({.arguments = {"gc", "--quiet", "--prune=1.hour.ago"}, .stop = stop});
  // Servants that still have the old packs open would vouch for what has gone.
  fs::last_write_time(own.git_dir() / "HEAD", fs::file_time_type::clock::now());
  if (latest(own, 1, {"refs/afresh/*/base"}).empty()) remove_old_files(LfsStore(own).folder());
}

}  // namespace afresh
