#pragma once
// Bringing a run's commits into the user's repository.

#include "cli/checkout.h"
#include "cli/session.h"

namespace afresh {

// A preview and a question change nothing, so they leave no branch or ref.
bool makes_branch(const RunSpec& spec);

// Always at the run's head, even when the user's copy of the branch has to be left alone.
std::string head_ref(const RunId& run);
std::string unlanded_ref(const RunId& run, const TaskId& task);
std::string aside_ref(const RunId& run, const KeptAside& aside);

// These return why the branch was left alone, if it was.
std::string bring_branch(Session& session, const Checkout& checkout, const RunStatus& status);

// The branch, the work that did not land, and the journal.
std::string bring_everything(Session& session, const Checkout& checkout, const RunStatus& status);

}  // namespace afresh
