#pragma once
// What a worker does with an order, with commands that are functions of a tree:
//   has LINE   passes if the tree has that line
//   build      fails on a line "bug", or on both a "rename" and a "call"
//   hang       times out
//   nosuch     names a program that is not installed
// The merge queue's search for conflict markers is understood too. Any other command passes.

#include <functional>

#include "tests/simulation/world/model_git.h"

namespace afresh::simulation {

// The truth, which no flake or broken machine changes.
bool passes(const Command& command, const Tree& tree);

// Edits the tree, and says how the iteration ended.
using Agent = std::function<Ending(const TaskOrder& order, Tree& tree)>;

struct Workbench {
  ModelGit& git;
  // Asked before each attempt, counted from 1, at a command that should pass.
  std::function<bool(const Command& command, unsigned attempt)> fails_anyway;

  [[nodiscard]] Iteration iterate(const TaskOrder& order, const Agent& agent) const;
  [[nodiscard]] Checked check(const TaskOrder& order) const;
  [[nodiscard]] Gated gate(const GateOrder& order) const;
  [[nodiscard]] CheckResult run(const Command& command, const CommitId& commit,
                                std::uint8_t attempts) const;
};

}  // namespace afresh::simulation
