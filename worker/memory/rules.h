#pragma once
// Where each tool keeps a project's instructions, and when it applies them.

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "worker/memory/project_tree.h"

namespace afresh {

// Of one folder of rules, skills or specs.
constexpr std::size_t most_memory_files = 500;

struct ProjectRule {
  enum class When : std::uint8_t { always, on_match, on_demand, when_named };

  std::string path{};
  std::string scope{};  // The folder that it governs.
  When when{};
  std::vector<std::string> globs{};  // Relative to the scope.
  std::string description{};
  std::string text{};
  bool is_text = true;  // Otherwise `text` is empty.
};

// A file that the agent is told of, and reads if it needs it.
struct IndexEntry {
  std::string path{};
  std::string about{};
};

// Those that a resolved folder holds itself, in the order in which to give them.
std::vector<ProjectRule> rules_in(ProjectTree& tree, const std::string& folder);

// Each rule followed by what it imports, less the files in `seen`, to which these are added.
std::vector<ProjectRule> with_imports(ProjectTree& tree, const std::vector<ProjectRule>& rules,
                                      std::set<std::string>& seen);

std::vector<IndexEntry> skills_in(ProjectTree& tree, const std::string& folder);
std::vector<IndexEntry> specs_in(ProjectTree& tree);

// The root's folders of rules, skills and specs that hold more than is read.
std::vector<std::string> overfull_folders(ProjectTree& tree);

}  // namespace afresh
