#pragma once
// The gate's checks. A green one must stay green for anything to land. One that fails is a goal,
// and turns green for good with the first landing that passes it. One that fails and reports its
// tests is only red, and test_ratchet.h says what is asked of it.

#include <span>

#include "orchestrator/core/run.h"

namespace afresh::ratchet {

// A check counts as failed, and a task is blamed for it, only after this many failures in a row.
constexpr std::uint8_t attempts_to_fail = 3;

// Checks that have not been run on the branch keep the merge queue from starting a batch. Any that
// are added during a batch come last.
bool needs_measuring(const Run& run);
Probe measuring_probe(const Run& run);
void take_measurements(Run& run, const Probe& probe, const Gated& gated);

// Has the goals measured again, since what failed them may have lain outside the repository. Only
// while no task is under way, and none may start while goals_in_doubt().
void doubt_goals(Run& run);
bool goals_in_doubt(const Run& run);

// Takes the gate's results on the commit that has just landed.
void raise(Run& run, std::span<const CheckResult> results);

// Commands, and --must-pass flags.
std::vector<std::string> goals(const Run& run);

// How the goals fail on the branch. Empty if there are none.
std::string goal_failures(const Run& run);

// Some check or test failed without the task's work and passed with it.
bool verifies(const Run& run, const TaskRecord& task);

// The check's command for an agent, with a comment on how it stands.
std::string briefing(const GateCheck& check);

}  // namespace afresh::ratchet
