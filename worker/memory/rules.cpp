#include "worker/memory/rules.h"

#include <algorithm>
#include <array>

#include "common/limits.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "worker/memory/rule_text.h"

namespace afresh {
namespace {

using Kind = ProjectTree::Kind;
using When = ProjectRule::When;

// More than any ceiling holds.
constexpr std::size_t rule_bytes = 1 * limits::mib;
constexpr std::size_t head_bytes = 8 * limits::kib;
constexpr std::size_t title_bytes = 120;
constexpr std::size_t description_bytes = 1024;
constexpr unsigned import_hops = 4;

// Each is a file, or a folder of them.
constexpr std::array places{"AGENTS.md",         "CLAUDE.md",
                            ".claude/CLAUDE.md", "CLAUDE.local.md",
                            "CONVENTIONS.md",    ".openhands_instructions",
                            ".cursorrules",      ".clinerules",
                            ".continuerules",    ".cursor/rules",
                            ".claude/rules",     ".cline/rules",
                            ".continue/rules",   ".openhands/microagents/repo.md"};

constexpr std::array skill_places{".agents/skills", ".claude/skills"};

// Letter case matters below the root, where docs/agents.md is a page about agents.
std::optional<std::string> find_place(ProjectTree& tree, const std::string& folder,
                                      std::string_view place) {
  if (auto exact = tree.resolve(path_in(folder, place)); exact || !folder.empty()) return exact;
  std::string reached;
  for (const auto& wanted : split(lower_case(place), '/')) {
    if (tree.kind(reached) != Kind::folder) return std::nullopt;
    const auto names = tree.names(reached);
    const auto name = std::ranges::find(names, wanted, lower_case);
    const auto next = name == names.end() ? std::nullopt : tree.resolve(path_in(reached, *name));
    if (!next) return std::nullopt;
    reached = *next;
  }
  return reached;
}

bool holds_rules(const std::string& file, const std::string& folder) {
  const auto extension = lower_case(fs::path(file).extension().string());
  // Cline keeps what is not a rule among its rules.
  const bool apart = folder.ends_with(".clinerules") && (file.starts_with(folder + "/workflows/") ||
                                                         file.starts_with(folder + "/skills/"));
  return !apart && (extension == ".md" || extension == ".mdc" || extension == ".txt");
}

When when_of(const RuleText& text, const ProjectRule& rule, bool is_cursors) {
  const auto always = text.list("alwaysapply");
  const auto flag = always.empty() ? "" : lower_case(always.front());
  if (flag == "true" || flag == "yes") return When::always;
  if (!rule.globs.empty()) return When::on_match;
  if (flag.empty() && !is_cursors) return When::always;
  return rule.description.empty() ? When::when_named : When::on_demand;
}

ProjectRule read_rule(ProjectTree& tree, const std::string& path, const std::string& scope,
                      bool is_cursors) {
  const auto bytes = tree.bytes(path, rule_bytes);
  if (bytes.find('\0') != std::string::npos) return {.path = path, .is_text = false};
  const RuleText text(bytes);
  ProjectRule rule{.path = path,
                   .scope = scope,
                   .globs = text.list(text.fields.contains("paths") ? "paths" : "globs"),
                   .description = headline(text.field("description"), description_bytes),
                   .text = text.body};
  rule.when = when_of(text, rule, is_cursors);
  return rule;
}

// Claude Code goes from the importing file, and Cursor from the folder that the rule governs.
std::optional<std::string> find_import(ProjectTree& tree, const ProjectRule& rule,
                                       const std::string& name) {
  if (name.starts_with('/')) return std::nullopt;
  for (const auto& folder : {folder_of(rule.path), rule.scope}) {
    auto path = tree.resolve(path_in(folder, name));
    if (path && tree.kind(*path) == Kind::file) return path;
  }
  return std::nullopt;
}

std::string title_of(const RuleText& text) {
  const auto title = text.field("title");
  const auto start = std::min(text.body.find_first_not_of("# "), text.body.size());
  return headline(title.empty() ? text.body.substr(start) : title, title_bytes);
}

}  // namespace

std::vector<ProjectRule> rules_in(ProjectTree& tree, const std::string& folder) {
  std::vector<ProjectRule> rules;
  for (const std::string_view place : places) {
    auto path =
        place == "AGENTS.md" ? find_place(tree, folder, "AGENTS.override.md") : std::nullopt;
    if (!path) path = find_place(tree, folder, place);
    if (!path) continue;
    for (const auto& file : tree.files_below(*path, most_memory_files)) {
      if (file != *path && !holds_rules(file, *path)) continue;
      rules.push_back(read_rule(tree, file, folder, place == ".cursor/rules"));
    }
  }
  return rules;
}

std::vector<ProjectRule> with_imports(ProjectTree& tree, const std::vector<ProjectRule>& rules,
                                      std::set<std::string>& seen) {
  std::vector<ProjectRule> all;
  for (const auto& first : rules) {
    if (!seen.insert(first.path).second) continue;
    // Hop by hop, so that a file counts by its shortest way here.
    auto next = all.size();
    all.push_back(first);
    for (unsigned hop = 0; hop < import_hops; ++hop) {
      for (const auto end = all.size(); next < end; ++next) {
        for (const auto& name : imports_in(all[next].text)) {
          const auto path = find_import(tree, all[next], name);
          if (!path || all.size() >= most_memory_files || !seen.insert(*path).second) continue;
          all.push_back(read_rule(tree, *path, first.scope, false));
          all.back().when = first.when;
          all.back().globs = first.globs;
        }
      }
    }
  }
  return all;
}

std::vector<IndexEntry> skills_in(ProjectTree& tree, const std::string& folder) {
  std::vector<IndexEntry> skills;
  for (const auto* place : skill_places) {
    const auto home = find_place(tree, folder, place);
    if (!home) continue;
    for (const auto& name : tree.names(*home)) {
      auto path = tree.resolve(path_in(*home, name + "/SKILL.md"));
      if (!path) path = tree.resolve(path_in(*home, name + "/skill.md"));
      if (!path || skills.size() == most_memory_files) continue;
      const RuleText text(tree.bytes(*path, head_bytes));
      if (lower_case(text.field("disable-model-invocation")) == "true") continue;
      auto about = headline(text.field("description"), description_bytes);
      if (about.empty()) about = title_of(text);
      // Projects copy a skill to both places.
      const bool again = std::ranges::any_of(skills, [&](const IndexEntry& other) {
        return other.about == about && other.path.ends_with("/" + name + "/SKILL.md");
      });
      if (!again) skills.push_back({*path, about});
    }
  }
  return skills;
}

std::vector<IndexEntry> specs_in(ProjectTree& tree) {
  std::vector<IndexEntry> specs;
  const auto folder = find_place(tree, "", "specs");
  if (!folder) return specs;
  for (const auto& file : tree.files_below(*folder, most_memory_files)) {
    const auto head = tree.bytes(file, head_bytes);
    if (fs::path(file).filename().string().starts_with('.')) continue;
    specs.push_back({file, head.find('\0') == std::string::npos ? title_of(RuleText(head)) : ""});
  }
  return specs;
}

std::vector<std::string> overfull_folders(ProjectTree& tree) {
  std::vector<std::string> overfull;
  const auto count_files = [&](std::string_view place) {
    const auto path = find_place(tree, "", place);
    if (path && tree.files_below(*path, most_memory_files + 1).size() > most_memory_files)
      overfull.push_back(*path);
  };
  std::ranges::for_each(places, count_files);
  count_files("specs");
  for (const auto* place : skill_places) {
    const auto path = find_place(tree, "", place);
    if (path && tree.kind(*path) == Kind::folder && tree.names(*path).size() > most_memory_files)
      overfull.push_back(*path);
  }
  return overfull;
}

}  // namespace afresh
