#include "orchestrator/landing/plan_ticks.h"

#include <algorithm>
#include <unordered_map>

#include "common/plan/plan_writing.h"
#include "common/plan/stored_plan.h"
#include "common/sources/selection.h"
#include "common/sources/tree_files.h"
#include "common/text/text.h"

namespace afresh {
namespace {

using Entries = std::vector<const PlanEntry*>;
using ByKey = std::unordered_map<std::string_view, const PlanEntry*>;

// Past this many pairs of lost and new titles, a plan has been rewritten rather than added to.
constexpr std::size_t max_titles_compared = 1'000'000;

template <class Read>
std::optional<Plan> if_readable(Read read) {
  try {
    return read();
  } catch (const SourceProblem&) {
    return std::nullopt;
  }
}

ByKey by_key(const Plan& plan) {
  ByKey entries;
  for (const auto& entry : plan.entries) entries.emplace(entry.key, &entry);
  return entries;
}

Entries only_in(const Plan& one, const Plan& other) {
  const auto others = by_key(other);
  Entries entries;
  for (const auto& entry : one.entries) {
    if (!others.contains(entry.key)) entries.push_back(&entry);
  }
  return entries;
}

// Whether `edited` has all the items and commands of `plan`, and no new command but checks.
bool keeps_all_of(const Plan& edited, const Plan& plan) {
  const auto now = by_key(edited);
  const auto kept = [&](const PlanEntry& entry) {
    const auto found = now.find(entry.key);
    return found != now.end() && found->second->exec == entry.exec &&
           (entry.check.empty() || found->second->check == entry.check);
  };
  const auto has_exec = [](const PlanEntry* entry) { return !entry->exec.empty(); };
  return edited.gates == plan.gates && std::ranges::all_of(plan.entries, kept) &&
         std::ranges::none_of(only_in(edited, plan), has_exec);
}

// The open items that the task added, less those that only reword one, as "Do it (done)" does.
Entries added_by(const Plan& theirs, const Plan& base) {
  const auto lost = only_in(base, theirs);
  auto added = only_in(theirs, base);
  if (lost.size() * added.size() > max_titles_compared) return {};
  std::erase_if(added, [&](const PlanEntry* entry) {
    return entry->done || std::ranges::any_of(lost, [&](const PlanEntry* old) {
             return entry->title.find(old->title) != std::string::npos ||
                    old->title.find(entry->title) != std::string::npos;
           });
  });
  return added;
}

// With the ticks of `top`, so that no tick takes part in the merge.
std::string with_ticks_of(const Plan& plan, const Plan& top) {
  const auto tops = by_key(top);
  return with_marks(plan, [&](const PlanEntry& entry) {
    const auto found = tops.find(entry.key);
    return found != tops.end() && found->second->done;
  });
}

bool only_adds_lines(std::string_view before, std::string_view after) {
  const auto old_lines = split(before, '\n');
  auto next = old_lines.begin();
  for (const auto& line : split(after, '\n')) {
    if (next != old_lines.end() && line == *next) ++next;
  }
  return next == old_lines.end();
}

// Lines that both sides add at one place are all kept.
std::optional<std::string> merged_text(const Repository& repository, const std::string& base,
                                       const std::string& top, const std::string& theirs) {
  if (base == top || base == theirs) return base == top ? theirs : top;
  const TemporaryFolder folder;
  GitCall call{{"merge-file", "--stdout"}};
  if (only_adds_lines(base, theirs)) call.arguments.emplace_back("--union");
  for (const auto& [name, text] : {std::pair{"top", &top}, {"base", &base}, {"theirs", &theirs}}) {
    write_file(folder.path() / name, *text);
    call.arguments.push_back(folder.path() / name);
  }
  auto finished = repository.try_git(call);
  if (finished.exit_code > 127) throw GitError("git merge-file failed: " + finished.errors);
  if (!finished.succeeded()) return std::nullopt;
  return std::move(finished.output);
}

std::optional<Plan> with_edits(const Repository& repository, const PlanTick& tick,
                               const Plan& top) {
  const auto from = [&](std::string text) {
    return if_readable([&] { return read_plan(std::move(text), tick.path); });
  };
  const auto base = readable_plan(repository, tick.base, tick.path);
  const auto theirs = readable_plan(repository, tick.theirs, tick.path);
  if (!base || !theirs || theirs->is_json != top.is_json) return top;

  auto added = added_by(*theirs, *base);
  if (keeps_all_of(*theirs, *base)) {
    const auto text =
        merged_text(repository, with_ticks_of(*base, top), top.text, with_ticks_of(*theirs, top));
    if (!text && added.empty()) return std::nullopt;
    auto merged = text ? from(*text) : std::nullopt;
    if (merged && keeps_all_of(*merged, top) && only_in(*theirs, *merged).empty()) return merged;
  }
  const auto tops = by_key(top);
  std::erase_if(added, [&](const PlanEntry* entry) { return tops.contains(entry->key); });
  return from(with_entries_added(top, *theirs, added)).value_or(top);
}

}  // namespace

std::optional<Plan> readable_plan(const Repository& repository, const CommitId& commit,
                                  const std::string& path) {
  return if_readable([&] { return stored_plan(repository, commit, {path}); });
}

std::optional<std::string> with_plan_ticked(const Repository& repository,
                                            const std::string& merged_tree, const PlanTick& tick) {
  auto file = find_tree_file(repository, tick.top.text, tick.path);
  const bool edited = repository.entry_at(tick.base.text, tick.path) !=
                      repository.entry_at(tick.theirs.text, tick.path);
  if (!file || (!edited && tick.key.empty())) return merged_tree;
  auto plan = readable_plan(repository, tick.top, tick.path);
  if (!plan) return merged_tree;  // The user's own update broke it, and there is nothing to tick.
  if (edited) plan = with_edits(repository, tick, *plan);
  if (!plan) return std::nullopt;
  file->blob = repository.write_blob(with_marks(
      *plan, [&](const PlanEntry& entry) { return entry.done || entry.key == tick.key; }));
  return tree_with_file(repository, merged_tree, tick.path, *file);
}

std::optional<std::string> with_plan_updated(const Repository& repository,
                                             const std::string& merged_tree, const PlanTick& tick) {
  auto file = find_tree_file(repository, merged_tree, tick.path);
  const auto base = readable_plan(repository, tick.base, tick.path);
  const auto top = readable_plan(repository, tick.top, tick.path);
  const auto theirs = readable_plan(repository, tick.theirs, tick.path);
  if (!file || !base || !top || !theirs) return std::nullopt;

  // All three get the ticks of the result, so that no tick takes part in the merge.
  const auto before = by_key(*base);
  auto deciding = by_key(*top);
  for (const auto& entry : theirs->entries) {
    const auto old = before.find(entry.key);
    if (old == before.end() || old->second->done != entry.done) deciding[entry.key] = &entry;
  }
  const auto is_done = [&](const PlanEntry& entry) {
    const auto found = deciding.find(entry.key);
    return found == deciding.end() ? entry.done : found->second->done;
  };
  const auto text = merged_text(repository, with_marks(*base, is_done), with_marks(*top, is_done),
                                with_marks(*theirs, is_done));
  if (!text || !if_readable([&] { return read_plan(*text, tick.path); })) return std::nullopt;
  file->blob = repository.write_blob(*text);
  return tree_with_file(repository, merged_tree, tick.path, *file);
}

}  // namespace afresh
