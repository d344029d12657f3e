#include "orchestrator/landing/stacker.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <span>

#include "common/errors.h"
#include "common/text/text.h"
#include "orchestrator/landing/plain_edits.h"
#include "orchestrator/landing/plan_ticks.h"

namespace afresh {
namespace {

constexpr std::size_t max_rivals = 3;
constexpr std::size_t max_paths_searched = 100;

class Stacker {
 public:
  Stacker(const Repository& repository, const Stack& stack)
      : repository_(repository), stack_(stack), plain_(repository, stack) {
    rise_to(stack.tip);
  }

  void add(const Candidate& given) {
    const auto candidate = given.undoes ? opposite_of(given) : given;
    auto forbidden = forbidden_paths(candidate);
    if (forbidden.empty() && plain_.take(given)) return;
    place_plain_edits();
    if (!forbidden.empty()) {
      placements_.push_back({.task = candidate.task,
                             .kind = Placement::Kind::forbidden,
                             .paths = std::move(forbidden)});
      return;
    }
    const auto below = top_;
    if (auto placement = place(candidate)) placements_.push_back(std::move(*placement));
    if (&given != &stack_.candidates.back()) plain_.note_merged(below, top_);
  }

  Stacked finish(const RunRefs& refs) {
    place_plain_edits();
    std::vector<CommitId> to_pin;
    for (const auto& placement : placements_) {
      if (placement.kind == Placement::Kind::conflict) to_pin.push_back(placement.commit);
    }
    if (top_ != stack_.tip) to_pin.push_back(top_);
    refs.pin(to_pin);
    return {std::move(placements_)};
  }

 private:
  void rise_to(const CommitId& commit) {
    top_ = commit;
    top_tree_ = repository_.tree_of(commit);
  }

  [[nodiscard]] Candidate opposite_of(Candidate candidate) const {
    candidate.commit = repository_.commit_tree(candidate.commit.text + "^", {candidate.commit},
                                               "Revert\n", stack_.author);
    return candidate;
  }

  void place_plain_edits() {
    auto placed = plain_.place_on(top_);
    if (placed.empty()) return;
    rise_to(placed.back().commit);
    std::ranges::move(placed, std::back_inserter(placements_));
  }

  std::optional<Placement> place(const Candidate& candidate) {
    Placement placement{.task = candidate.task};
    auto merged = merge(candidate);
    std::vector parents{top_};
    if (candidate.upstream.empty()) {
      settle_plan(candidate, merged);
    } else {
      settle_updated_plan(candidate, merged);
      if (!repository_.is_ancestor(candidate.upstream, top_)) parents.push_back(candidate.upstream);
    }
    if (merged.clean && (merged.tree != top_tree_ || parents.size() > 1)) {
      placement.commit =
          repository_.commit_tree(merged.tree, parents, candidate.message, stack_.author);
      placement.recheck = candidate.has_checks && candidate.base != top_ &&
                          own_files_changed(candidate, placement.commit);
      rise_to(placement.commit);
      return placement;
    }
    // What it clashes with, or repeats, may yet fail the gate.
    if (top_ != stack_.tip) return std::nullopt;
    placement.kind = merged.clean ? Placement::Kind::redundant : Placement::Kind::conflict;
    if (merged.clean) return placement;
    placement.commit = repository_.commit_tree(merged.tree, {top_, candidate.commit},
                                               "Merge the branch, with conflicts\n", stack_.author);
    placement.onto = top_;
    placement.paths = merged.conflicts;
    placement.rivals = rivals(candidate, merged.conflicts);
    return placement;
  }

  // What the user's own commits did to protected paths is the user's affair.
  [[nodiscard]] std::vector<std::string> forbidden_paths(const Candidate& candidate) const {
    if (stack_.protect.empty()) return {};
    auto paths = repository_.changed_paths(candidate.base, candidate.commit, stack_.protect);
    if (paths.empty() || candidate.upstream.empty()) return paths;
    const auto unlike =
        repository_.changed_paths(candidate.upstream, candidate.commit, stack_.protect);
    std::erase_if(paths, [&](const auto& path) { return std::ranges::count(unlike, path) == 0; });
    return paths;
  }

  // The plan is merged by its own rules, under which ticks never conflict.
  void settle_plan(const Candidate& candidate, MergedTree& merged) const {
    if (stack_.plan.empty()) return;
    const bool clashes_elsewhere = std::ranges::any_of(
        merged.conflicts, [&](const auto& path) { return path != stack_.plan; });
    // A box is ticked only by the commit that lands.
    const auto keys = clashes_elsewhere ? std::span<const std::string>{} : candidate.ticks;
    const PlanTick tick{stack_.plan, keys.empty() ? "" : keys.front(), candidate.base,
                        candidate.commit, top_};
    const auto tree = with_plan_ticked(repository_, merged.tree, tick);
    if (!tree) {
      if (std::ranges::count(merged.conflicts, stack_.plan) == 0)
        merged.conflicts.push_back(stack_.plan);
      merged.clean = false;
      return;
    }
    if (std::erase(merged.conflicts, stack_.plan) > 0) merged.clean = merged.conflicts.empty();
    merged.tree = *tree;
    for (const auto& key : keys | std::views::drop(1)) {
      const auto so_far = repository_.commit_tree(merged.tree, {}, "Tick\n", stack_.author);
      merged.tree =
          with_plan_ticked(repository_, merged.tree, {stack_.plan, key, so_far, so_far, so_far})
              .value_or(merged.tree);
    }
  }

  void settle_updated_plan(const Candidate& candidate, MergedTree& merged) const {
    if (std::ranges::count(merged.conflicts, stack_.plan) == 0) return;
    const CommitId base{repository_.git({{"merge-base", top_.text, candidate.commit.text}})};
    const auto tree = with_plan_updated(repository_, merged.tree,
                                        {stack_.plan, "", base, candidate.commit, top_});
    if (!tree) return;
    std::erase(merged.conflicts, stack_.plan);
    merged.clean = merged.conflicts.empty();
    merged.tree = *tree;
  }

  // What to merge the candidate with. A task's merge base is known, and git would walk all that has
  // been stacked since to find it. So it is given the top's files, one commit away from that base.
  [[nodiscard]] CommitId our_side(const Candidate& candidate) const {
    if (!candidate.upstream.empty()) return top_;
    return repository_.commit_tree(top_tree_, {candidate.base}, "The branch\n", stack_.author);
  }

  [[nodiscard]] MergedTree merge(const Candidate& candidate) const {
    if (candidate.base == top_ && candidate.upstream.empty())
      return {repository_.tree_of(candidate.commit)};
    return repository_.merge(our_side(candidate), candidate.commit);
  }

  [[nodiscard]] bool own_files_changed(const Candidate& candidate, const CommitId& stacked) const {
    const auto own = repository_.changed_paths(candidate.base, candidate.commit);
    const std::set lookup(own.begin(), own.end());
    return std::ranges::any_of(repository_.changed_paths(candidate.commit, stacked),
                               [&](const std::string& path) { return lookup.contains(path); });
  }

  [[nodiscard]] std::vector<TaskId> rivals(const Candidate& candidate,
                                           const std::vector<std::string>& paths) const {
    GitCall call{{"log", "--max-count=" + std::to_string(max_rivals),
                  "--format=%(trailers:key=Afresh-Task,valueonly)",
                  candidate.base.text + ".." + top_.text, "--"}};
    for (std::size_t i = 0; i < std::min(paths.size(), max_paths_searched); ++i) {
      call.arguments.push_back(":(literal)" + paths[i]);
    }
    std::vector<TaskId> ids;
    for (auto& line : split(repository_.git(call), '\n')) {
      if (!line.empty()) ids.push_back({std::move(line)});
    }
    return ids;
  }

  const Repository& repository_;
  const Stack& stack_;
  PlainEdits plain_;
  std::vector<Placement> placements_;
  CommitId top_;
  std::string top_tree_;
};

}  // namespace

Stacked stack_candidates(const RunRefs& refs, const Stack& stack, const std::stop_token& stop) {
  Stacker stacker(refs.repository(), stack);
  for (const auto& candidate : stack.candidates) {
    if (stop.stop_requested()) throw Interrupted();
    stacker.add(candidate);
  }
  return stacker.finish(refs);
}

}  // namespace afresh
