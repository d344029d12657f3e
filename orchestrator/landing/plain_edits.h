#pragma once
// Most candidates only edit files that nothing else has touched since they began. What a merge
// would make of those is known, so a run of them is committed at once, in one run of git.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "common/git/repository.h"
#include "orchestrator/core/events.h"

namespace afresh {

class PlainEdits {
 public:
  PlainEdits(const Repository& repository, const Stack& stack)
      : repository_(repository), stack_(stack) {}

  // Takes one of the stack's candidates, unless it needs a merge.
  bool take(const Candidate& candidate);

  // Commits those that have been taken since the last call.
  std::vector<Placement> place_on(const CommitId& top);

  // A candidate that was not taken has been merged.
  void note_merged(const CommitId& before, const CommitId& after);

 private:
  // Null if too many bases are known already.
  const std::set<std::string>* changed_since(const CommitId& base);
  void tick_plan(const CommitId& top);

  const Repository& repository_;
  const Stack& stack_;
  std::vector<const Candidate*> taken_;
  std::vector<CommitStep> steps_;                            // One for each of those.
  std::map<CommitId, std::set<std::string>> changed_since_;  // From a base to the tip.
  std::set<std::string> touched_;                            // By what has been stacked on the tip.
};

}  // namespace afresh
