#include "worker/memory/project_memory.h"

#include <algorithm>
#include <iterator>
#include <set>

#include "common/spend.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "worker/memory/rule_layout.h"
#include "worker/memory/rule_text.h"

namespace afresh {
namespace {

using When = ProjectRule::When;

constexpr std::string_view opening_heading =
    "# The project's instructions\nFollow them. Where they differ, those of a deeper folder win.";
constexpr std::string_view later_heading = "\n\n# The project's instructions for this path";

// With less room than this, rules wait for the next result.
constexpr std::size_t least_later_tokens = 80;
constexpr std::size_t most_command_words = 200;

// A copy of a file often has a title of its own.
std::string without_title(const std::string& text) {
  const auto end = text.find('\n');
  const bool titled = text.starts_with("# ") && end != std::string::npos;
  return "\n" + std::string(trimmed(std::string_view(text).substr(titled ? end : 0))) + "\n";
}

bool matches(const ProjectRule& rule, const std::string& path) {
  if (!rule.scope.empty() && !path.starts_with(rule.scope + "/")) return false;
  const auto within = path.substr(rule.scope.empty() ? 0 : rule.scope.size() + 1);
  bool matched = false;
  for (const auto& glob : rule.globs) {
    const bool excludes = glob.starts_with('!');
    const auto pattern = glob.substr(excludes ? 1 : 0);
    if (rule_glob_matches(pattern, within) || rule_glob_matches(pattern, path)) matched = !excludes;
  }
  return matched;
}

}  // namespace

class ProjectMemory::Recall {
 public:
  Recall(const fs::path& clone, std::size_t budget)
      : clone_(clone.lexically_normal()), tree_(tree_of_clone(clone)), budget_(budget) {}

  std::string opening(const TaskOrder& task) {
    given_.push_back({.text = without_title(task.brief)});
    named_ = imports_in(task.brief);
    enter("");
    if (!task.file.empty()) touch(task.file);
    for (const auto& file : task.more_files) touch(file);

    const auto room = less(opening_budget(budget_), estimate_tokens(opening_heading));
    const auto specs = specs_in(*tree_);
    const auto for_rules = room - estimate_tokens(index(specs, room / 4));
    auto text = lay_out_rules(take_due(), for_rules, for_rules);
    text += index(specs, less(room, estimate_tokens(text)));
    return hand_over(opening_heading, text);
  }

  std::string later(std::size_t max_tokens) {
    if (max_tokens < least_later_tokens) return {};
    const auto room = max_tokens - estimate_tokens(later_heading);
    auto text = lay_out_rules(take_due(), less(budget_, estimate_tokens(later_heading)), room);
    text += index({}, std::min(less(budget_, estimate_tokens(text)), room - estimate_tokens(text)));
    return hand_over(later_heading, text);
  }

  void touch(std::string_view path) {
    const auto lexical = relative(path);
    if (lexical.starts_with("../") || lexical == "..") return;
    const auto real = tree_->resolve(lexical).value_or(lexical);
    std::string folder;
    enter(folder);
    for (const auto& name : split(real, '/')) {
      folder = path_in(folder, name);
      if (name == ".git" || tree_->kind(folder) != ProjectTree::Kind::folder) break;
      enter(folder);
    }
    std::erase_if(dormant_, [&](const ProjectRule& rule) {
      if (!matches(rule, real)) return false;
      due_.push_back(rule);
      return true;
    });
  }

  bool exists(std::string_view path) { return tree_->resolve(relative(path)).has_value(); }

  // A file that the agent opens is before its eyes already. What it imports is not.
  void opened(std::string_view path) {
    opened_.insert(tree_->resolve(relative(path)).value_or(""));
  }

 private:
  [[nodiscard]] std::string relative(std::string_view path) const {
    // Each word of each command comes through here.
    if (!path.empty() && path.find_first_of("./") == std::string_view::npos)
      return std::string(path);
    return (clone_ / path).lexically_normal().lexically_relative(clone_);
  }

  void enter(const std::string& folder) {
    if (!entered_.insert(folder).second) return;
    for (auto& rule : rules_in(*tree_, folder)) {
      const fs::path path = rule.path;
      const bool named = std::ranges::any_of(
          named_, [&](const auto& name) { return name == path.stem() || name == path.filename(); });
      if (rule.when == When::always || named) {
        due_.push_back(std::move(rule));
      } else if (rule.when == When::on_match) {
        dormant_.push_back(std::move(rule));
      } else if (rule.when == When::on_demand) {
        offered_.push_back({rule.path, rule.description});
      }
    }
    std::ranges::move(skills_in(*tree_, folder), std::back_inserter(skills_));
  }

  std::vector<ProjectRule> take_due() {
    std::vector<ProjectRule> fresh;
    for (auto& rule : with_imports(*tree_, std::exchange(due_, {}), seen_)) {
      if (rule.text.empty() || opened_.contains(rule.path)) continue;
      auto text = without_title(rule.text);
      const auto same = std::ranges::find_if(given_, [&](const ProjectRule& earlier) {
        return earlier.text.find(text) != std::string::npos;
      });
      if (same == given_.end()) {
        given_.push_back({rule.path, rule.scope, rule.when, {}, {}, std::move(text)});
      } else if (same->when == When::always && (same->scope.empty() || same->scope == rule.scope)) {
        continue;
      } else {
        rule.text = "The same as in " + printable(same->path);
      }
      fresh.push_back(std::move(rule));
    }
    return fresh;
  }

  // Each list may take half of what those before it leave, and the last all of it.
  [[nodiscard]] std::string index(const std::vector<IndexEntry>& specs, std::size_t tokens) const {
    const auto share = [](std::size_t left, bool last) { return last ? left : left / 2; };
    auto text = lay_out_index("Specs. Read those that bear on your task", specs,
                              share(tokens, skills_.empty() && offered_.empty()));
    text += lay_out_index("Skills. Read one before you do what it describes", skills_,
                          share(tokens - estimate_tokens(text), offered_.empty()));
    return text + lay_out_index("More rules. Read those that bear on your task", offered_,
                                tokens - estimate_tokens(text));
  }

  std::string hand_over(std::string_view heading, const std::string& text) {
    skills_.clear();
    offered_.clear();
    if (text.empty()) return {};
    auto whole = std::string(heading) + text;
    budget_ = less(budget_, estimate_tokens(whole));
    return whole;
  }

  fs::path clone_;
  std::unique_ptr<ProjectTree> tree_;
  std::size_t budget_;
  std::vector<std::string> named_;  // By the brief, as @NAME.
  std::set<std::string> entered_;
  std::set<std::string> opened_;
  std::set<std::string> seen_;
  std::vector<ProjectRule> dormant_;  // Until a path matches.
  std::vector<ProjectRule> due_;
  std::vector<ProjectRule> given_;
  std::vector<IndexEntry> skills_;
  std::vector<IndexEntry> offered_;
};

ProjectMemory::ProjectMemory(const fs::path& clone, std::size_t budget)
    : recall_(std::make_unique<Recall>(clone, budget)) {}

ProjectMemory::~ProjectMemory() = default;

std::string ProjectMemory::opening(const TaskOrder& task) {
  return recall_->opening(task);
}

std::string ProjectMemory::on_touch(std::string_view path, std::size_t max_tokens) {
  recall_->opened(path);
  recall_->touch(path);
  return recall_->later(max_tokens);
}

std::string ProjectMemory::on_command(std::string_view command, std::size_t max_tokens) {
  std::string spaced(command);
  std::ranges::replace_if(
      spaced,
      [](char c) { return std::string_view("'\"`;|&<>()=:*").find(c) != std::string::npos; }, ' ');
  auto words = words_of(spaced);
  words.resize(std::min(words.size(), most_command_words));
  for (const auto& word : words) {
    if (recall_->exists(word)) recall_->touch(word);
  }
  return recall_->later(max_tokens);
}

}  // namespace afresh
