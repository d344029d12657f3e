#include "worker/memory/memory_fit.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "common/brief_room.h"
#include "common/errors.h"
#include "common/text/some_of.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "worker/memory/project_memory.h"
#include "worker/memory/rules.h"

namespace afresh {
namespace {

// Each costs a few runs of git.
constexpr std::size_t most_folders = 100;
constexpr std::size_t most_named = 5;

std::vector<ProjectRule> rules_of(ProjectTree& tree, const Repository& repository,
                                  const CommitId& commit) {
  std::set<std::string> folders{""};
  for (const auto& file : repository.files(commit, {"**/AGENTS.md", "**/CLAUDE.md"})) {
    if (folders.size() < most_folders) folders.insert(folder_of(file));
  }
  std::vector<ProjectRule> rules;
  for (const auto& folder : folders) {
    std::ranges::move(rules_in(tree, folder), std::back_inserter(rules));
  }
  std::erase_if(rules, [](const ProjectRule& rule) {
    return rule.when != ProjectRule::When::always && rule.when != ProjectRule::When::on_match;
  });
  std::set<std::string> seen;
  return with_imports(tree, rules, seen);
}

}  // namespace

std::vector<std::string> require_memory_fits(const Repository& repository, const RunSpec& spec) {
  if (!spec.settings.model) return {};
  const auto& model = *spec.settings.model;
  const auto& tightest = *tightest_model(spec.settings);
  // The agent gives them no more than a third of what the brief leaves.
  const auto beside_brief = less(brief_room(tightest), estimate_tokens(spec.prompt)) / 3;
  const auto budget = opening_budget(std::min(memory_budget(tightest), beside_brief));
  auto room = budget;
  std::set<std::string> texts;
  std::vector<std::string> too_long;
  std::vector<std::string> not_text;
  const auto tree = tree_of_commit(repository, spec.base);
  for (const auto& rule : rules_of(*tree, repository, spec.base)) {
    if (!rule.is_text) not_text.push_back(rule.path);
    if (!texts.insert(rule.text).second) continue;
    const auto tokens = estimate_tokens(rule.text);
    const bool opens = rule.scope.empty() && rule.when == ProjectRule::When::always;
    if (opens && tokens > model.context_ceiling) {
      throw SettingsError(fmt::format(
          "{} opens every context, and at about {} tokens it cannot fit under the ceiling of {}. "
          "Shorten it or move its detail to specs/, and commit that; or raise --context-ceiling.",
          rule.path, format_count(tokens), format_count(model.context_ceiling)));
    }
    if (tokens > (opens ? room : budget)) {
      too_long.push_back(fmt::format("{} ({} tokens)", rule.path, format_count(tokens)));
    } else if (opens) {
      room -= tokens;
    }
  }
  std::vector<std::string> notes;
  if (!too_long.empty()) {
    notes.push_back(fmt::format(
        "the project's instructions get {} tokens of a context{}, so agents must read the rest of "
        "these themselves: {}. Shorten them, or raise --context-ceiling",
        format_count(budget), tightest.name == model.name ? "" : " of " + tightest.name,
        some_of(too_long, most_named)));
  }
  if (!not_text.empty()) {
    notes.push_back(
        fmt::format("agents will not see {}: not UTF-8 text", some_of(not_text, most_named)));
  }
  if (const auto overfull = overfull_folders(*tree); !overfull.empty()) {
    notes.push_back(fmt::format("agents get only the first {} files of {}. Join or remove some",
                                most_memory_files, some_of(overfull, most_named)));
  }
  return notes;
}

}  // namespace afresh
