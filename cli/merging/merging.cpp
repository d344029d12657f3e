#include "cli/merging/merging.h"

#include <fmt/format.h>

#include <set>

#include "cli/merging/current_branch.h"
#include "common/errors.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

struct TreeMerge {
  std::string tree;
  bool clean;
  std::vector<std::string> conflicts;
};

class Merger {
 public:
  Merger(const Checkout& checkout, const RunStatus& status)
      : checkout_(checkout),
        repository_(checkout.repository()),
        status_(status),
        branch_(checkout) {
    if (status.spec.settings.workspace.dirty) {
      dirty_ = repository_.changes(status.spec.base.text + '^', status.spec.base.text);
    }
  }

  std::string merge(const std::string& update) {
    const auto& head = branch_.head();
    if (!head.empty() && repository_.is_ancestor(status_.head, head)) {
      return fmt::format("{} has all of run {} already.", branch_.name(), status_.run.text);
    }
    const bool forward = head.empty() || repository_.is_ancestor(head, status_.head);
    const auto target = forward ? status_.head : merge_commit(update);
    branch_.move_to(target, dirty_, "afresh merge " + status_.run.text);
    const auto files = counted(repository_.changes(branch_.tree(), target.text).size(), "file");
    if (forward) {
      return fmt::format("Fast-forwarded {} to {}, the result of run {}: {} changed.",
                         branch_.name(), short_hash(target), status_.run.text, files);
    }
    return fmt::format(
        "Merged run {} into {} as {}: {} changed.{}\nThe run's checks have not seen "
        "this merge, as {} had moved on.",
        status_.run.text, branch_.name(), short_hash(target), files, remark_, branch_.name());
  }

 private:
  [[nodiscard]] TreeMerge merge_trees(const CommitId& ours) const {
    const auto finished = repository_.try_git({{"merge-tree", "--write-tree", "--name-only", "-z",
                                                "--no-messages", ours.text, status_.head.text}});
    auto fields = split(finished.output, '\0');
    std::erase(fields, "");
    if (finished.exit_code > 1 || fields.empty()) {
      throw SettingsError(fmt::format(
          "git cannot merge run {} into {}: {}. Switch to the branch that it started from.",
          status_.run.text, branch_.name(), trimmed(finished.errors)));
    }
    return {fields.front(), finished.succeeded(), {fields.begin() + 1, fields.end()}};
  }

  CommitId merge_commit(const std::string& update) {
    auto merged = merge_trees(branch_.head());
    if (!merged.clean && !dirty_.empty()) {
      merged = merge_trees(head_as_if_built_on_the_base());
      remark_ =
          "\nWhere you have since committed a file that --include-dirty took, your commit counted "
          "as its successor.";
    }
    if (!merged.clean) {
      throw SettingsError(fmt::format(
          "run {} conflicts with {} in:{}Nothing was changed. `{}` has the run resolve that; `git "
          "merge {}` leaves it to you.",
          status_.run.text, branch_.name(), path_lines(merged.conflicts), update,
          short_hash(status_.head)));
    }
    return repository_.commit_tree(merged.tree, {branch_.head(), status_.head},
                                   fmt::format("Merge branch '{}'", status_.spec.branch),
                                   checkout_.author());
  }

  // The user has committed the work that the run started from, perhaps with more. To git that is a
  // rival of the run's first commit, which it would find in conflict with it.
  [[nodiscard]] CommitId head_as_if_built_on_the_base() const {
    const auto& base = status_.spec.base;
    const auto committed = repository_.changed_paths({base.text + '^'}, branch_.head());
    const std::set lookup(committed.begin(), committed.end());
    auto uncommitted = dirty_;
    std::erase_if(uncommitted,
                  [&](const TreeChange& change) { return lookup.contains(change.path); });
    return repository_.commit_tree(branch_.tree(uncommitted), {branch_.head(), base}, "As if", {});
  }

  const Checkout& checkout_;
  const Repository& repository_;
  const RunStatus& status_;
  CurrentBranch branch_;
  std::vector<TreeChange> dirty_;  // What --include-dirty took.
  std::string remark_;
};

}  // namespace

std::string merge_run(const Checkout& checkout, const RunStatus& status,
                      const std::string& update) {
  return Merger(checkout, status).merge(update);
}

}  // namespace afresh
