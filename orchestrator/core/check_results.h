#pragma once
// What the result of one check says. Nothing here changes the run.

#include <optional>

#include "orchestrator/core/run.h"

namespace afresh::check_results {

// It has written a report, so it is judged by its tests.
inline bool has_tests(const GateCheck& check) {
  return !check.matched.empty();
}

// For an agent, with the output.
std::string describe_failure(const Command& command, const CheckResult& result);
// It failed, and no test accounts for that.
bool failed_as_a_whole(const CheckResult& result);
// It failed and then passed, and no single test accounts for that.
bool wavered(const CheckResult& result);
// Why the result says nothing about the check's tests. Empty if it does, or if there are none.
std::string unreadable(const GateCheck& check, const CheckResult& result);
// Why the check at this place in the gate does not pass. Empty if it does.
std::string failure_of(const Run& run, std::uint32_t place, const CheckResult& result);

// Why a commit may not land.
struct Fault {
  std::string text{};                 // For an agent.
  std::vector<std::string> broken{};  // The ids of tests, if their failing is all that is wrong.
};
std::optional<Fault> judge(const Run& run, const TrialRole& role, const Command& command,
                           const CheckResult& result);

}  // namespace afresh::check_results
