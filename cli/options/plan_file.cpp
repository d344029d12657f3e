#include "cli/options/plan_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <system_error>

#include "common/agents/agent_traits.h"
#include "common/brief_room.h"
#include "common/errors.h"
#include "common/limits.h"
#include "common/plan/plan_items.h"
#include "common/plan/stored_plan.h"
#include "common/sources/tree_files.h"
#include "common/text/text.h"

namespace afresh {
namespace {

std::string text_of(const std::string& path) {
  try {
    return read_file(path == "-" ? "/dev/stdin" : path, 0, limits::plan_bytes + 1);
  } catch (const std::system_error& error) {
    throw SettingsError(
        fmt::format("{}. Give --plan a Markdown checklist or a prd.json.", error.what()));
  }
}

// From the repository's root. Empty for a file outside it, or for a pipe.
std::string path_in(const Checkout& checkout, const std::string& path) {
  std::error_code error;
  const auto inner = fs::canonical(path, error).lexically_relative(checkout.root());
  return error || inner.empty() || *inner.begin() == ".." ? "" : inner.string();
}

void require_doable(const RunSpec& spec, const std::vector<Item>& items, const std::string& path) {
  const auto& settings = spec.settings;
  for (const auto& item : items) {
    require_brief_fits(spec.prompt + item.brief, settings);
    if (has_agent(settings) || !item.exec.empty() || spec.preview) continue;
    throw SettingsError(
        fmt::format("'{}' in {} has no `exec:`, so it needs an agent. Give --model or --agent.",
                    item.title, path));
  }
}

// The blob that `git add` would make of the file. Its line endings depend on those of `tracked`.
std::string blob_if_added(const Checkout& checkout, const std::string& path,
                          const TreeFile& tracked) {
  const TemporaryFolder folder;
  const auto git = [&](std::vector<std::string> arguments) {
    return checkout.repository().git(
        checkout.in_worktree(std::move(arguments), folder.path() / "index"));
  };
  git({"update-index", "--add", "--cacheinfo", tracked.mode, tracked.blob, path});
  git({"update-index", "--", path});
  return git({"rev-parse", ":0:" + path});
}

// Makes sure that the base, which has the plan as `file`, has the user's edits to it too.
void take_edits(RunSpec& spec, const Checkout& checkout, const std::string& path, TreeFile file,
                std::vector<std::string>& notes) {
  const auto& repository = checkout.repository();
  const auto at_head = find_tree_file(repository, checkout.base().text, path).value_or(TreeFile{});
  const auto blob = blob_if_added(checkout, path, at_head.blob.empty() ? file : at_head);
  if (blob == file.blob) return;
  const auto name = valid_utf8(path);
  if (blob == at_head.blob) {
    notes.push_back(fmt::format("{} is read from the run's base, where it differs", name));
    return;
  }
  if (file.blob != at_head.blob) {
    throw SettingsError(
        fmt::format("you have uncommitted edits to {}, and --base has another version of it. Make "
                    "them on that branch, or stash them.",
                    name));
  }
  file.blob = blob;
  spec.settings.workspace.dirty = true;
  spec.base = repository.commit_tree(tree_with_file(repository, spec.base.text, path, file),
                                     {spec.base}, "Update " + name, spec.author);
  notes.push_back(fmt::format(
      "the plan is read as it is now, so your edits to {} are the branch's first commit", name));
}

}  // namespace

std::vector<std::string> take_plan(RunSpec& spec, const std::string& path,
                                   const Checkout& checkout) {
  const auto& repository = checkout.repository();
  const auto inner = path_in(checkout, path);
  const auto tracked =
      inner.empty() ? std::nullopt : find_tree_file(repository, spec.base.text, inner);
  std::vector<std::string> notes;
  if (tracked) take_edits(spec, checkout, inner, *tracked, notes);
  auto plan =
      tracked ? stored_plan(repository, spec.base, {inner}) : read_plan(text_of(path), path);
  require_doable(spec, open_items(plan, {path}), path);

  for (const auto& note : plan.notes) notes.push_back(fmt::format("{}, {}", path, note));
  for (const auto& gate : plan.gates) {
    if (std::ranges::count(spec.checks, gate) > 0) continue;
    spec.checks.push_back(gate);
    notes.push_back(fmt::format("{} adds the check `{}`", path, headline(gate, 200)));
  }
  spec.kind = RunKind::plan;
  if (tracked) {
    spec.source.plan = PlanFile{inner};
    return notes;
  }
  spec.parcels.push_back(plan_parcel(checkout.outgoing(), std::move(plan.text)));
  spec.source.plan = PlanFile{path, spec.parcels.back()};
  notes.push_back(fmt::format("{} is not committed here, so its items will not be ticked", path));
  return notes;
}

}  // namespace afresh
