#include "orchestrator/landing/plain_edits.h"

#include <algorithm>

#include "common/plan/plan_writing.h"
#include "orchestrator/landing/plan_ticks.h"

namespace afresh {
namespace {

// What has changed since a base takes memory, so a batch's candidates may begin from this many.
constexpr std::size_t most_bases = 64;

}  // namespace

bool PlainEdits::take(const Candidate& candidate) {
  if (candidate.undoes || !candidate.upstream.empty()) return false;
  // Its own tree is the result, which needs no run of git at all.
  if (stack_.candidates.size() == 1 && candidate.base == stack_.tip && stack_.plan.empty())
    return false;
  const auto* changed = changed_since(candidate.base);
  if (changed == nullptr) return false;
  auto edits = repository_.changes(candidate.base.text, candidate.commit.text);
  const auto is_plain = [&](const TreeChange& change) {
    return change.before.is_file() && change.after.is_file() && change.path != stack_.plan &&
           !changed->contains(change.path) && !touched_.contains(change.path);
  };
  if (edits.empty() || !std::ranges::all_of(edits, is_plain)) return false;
  for (const auto& edit : edits) touched_.insert(edit.path);
  taken_.push_back(&candidate);
  steps_.push_back({candidate.message, std::move(edits)});
  return true;
}

std::vector<Placement> PlainEdits::place_on(const CommitId& top) {
  std::vector<Placement> placements;
  if (steps_.empty()) return placements;
  if (!stack_.plan.empty()) tick_plan(top);
  const auto commits = repository_.commit_series(top, steps_, stack_.author);
  placements.reserve(taken_.size());
  for (std::size_t i = 0; i < taken_.size(); ++i)
    placements.push_back({.task = taken_[i]->task, .commit = commits.at(i)});
  taken_.clear();
  steps_.clear();
  return placements;
}

// A merge may follow a rename, so the candidate's own paths do not say what it touched.
void PlainEdits::note_merged(const CommitId& before, const CommitId& after) {
  if (before == after) return;
  for (auto& path : repository_.changed_paths(before, after)) touched_.insert(std::move(path));
}

const std::set<std::string>* PlainEdits::changed_since(const CommitId& base) {
  if (!changed_since_.contains(base)) {
    if (changed_since_.size() == most_bases) return nullptr;
    const auto paths = repository_.changed_paths(base, stack_.tip);
    changed_since_[base].insert(paths.begin(), paths.end());
  }
  return &changed_since_[base];
}

void PlainEdits::tick_plan(const CommitId& top) {
  const auto file = repository_.entry_at(top.text, stack_.plan);
  const auto plan = file ? readable_plan(repository_, top, stack_.plan) : std::nullopt;
  if (!file || !plan) return;
  std::set<std::string> ticked;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const auto& keys = taken_[i]->ticks;
    if (keys.empty()) continue;
    ticked.insert(keys.begin(), keys.end());
    const auto text = with_marks(
        *plan, [&](const PlanEntry& entry) { return entry.done || ticked.contains(entry.key); });
    steps_[i].changes.push_back({stack_.plan, {}, {file->mode, repository_.write_blob(text)}});
  }
}

}  // namespace afresh
