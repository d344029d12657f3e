#include "orchestrator/core/ratchet.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/limits.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh::ratchet {
namespace {

bool is_unmeasured(const GateCheck& check) {
  return check.state == CheckState::unmeasured;
}

bool was_goal(const GateCheck& check) {
  return is_unmeasured(check) && !check.failure.empty();
}

// Why the check could never be part of a gate. Empty if it can.
std::string objection(const Run& run, const GateCheck& check, const CheckResult& result) {
  if (!result.missing_program.empty()) {
    return fmt::format(
        "the check `{}` needs `{}`, which is not installed. Install it (--setup COMMAND runs once "
        "in each clone), or correct the check.",
        check.command, result.missing_program);
  }
  if (result.timed_out) {
    return fmt::format("the check `{}` did not end within {}. Raise --check-timeout, or mend it.",
                       check.command, format_duration(run.limits().check_timeout));
  }
  return {};
}

void admit(Run& run, GateCheck& check, const CheckResult& result) {
  if (result.passed || !was_goal(check)) check.red_from = check.green_from = run.record.landings;
  check.state = result.passed ? CheckState::green : CheckState::goal;
  check.flaky = result.passed && result.attempts > 1;
  check.failure = result.passed ? "" : describe_failure({check.command}, result);
  run.log(LogKind::event,
          fmt::format("`{}` {}", check.command,
                      result.passed ? "passes now, and must pass for anything to land"
                                    : "fails now, so it is a goal: the run ends when it passes"));
}

}  // namespace

bool needs_measuring(const Run& run) {
  return !run.record.begun || std::ranges::any_of(run.record.checks, is_unmeasured);
}

GateOrder measuring_order(const Run& run) {
  GateOrder order{.commit = run.record.head, .first = !run.record.begun};
  for (const auto& check : run.record.checks) {
    if (is_unmeasured(check)) order.commands.push_back({{check.command}, attempts_to_fail});
  }
  return order;
}

void take_measurements(Run& run, const Gated& gated) {
  auto& checks = run.record.checks;
  // The scheduler may have added more since the order went out.
  for (const auto& result : gated.results) {
    const auto check = std::ranges::find_if(checks, is_unmeasured);
    if (check == checks.end()) break;
    const auto reason = objection(run, *check, result);
    if (reason.empty() || was_goal(*check)) {
      admit(run, *check, result);
    } else if (!run.record.begun) {
      run.halt({RunState::stopped, StopCause::settings, reason});
      return;
    } else {
      checks.erase(check);
      run.log(LogKind::warning, "not added: " + reason);
      run.record.scheduler.results.push_back("add_check: error: " + reason);
      run.record.scheduler.wanted = true;
    }
  }
  run.record.begun = run.record.begun || std::ranges::none_of(checks, is_unmeasured);
}

void doubt_goals(Run& run) {
  for (auto& check : run.record.checks) {
    if (check.state == CheckState::goal) check.state = CheckState::unmeasured;
  }
}

bool goals_in_doubt(const Run& run) {
  return std::ranges::any_of(run.record.checks, was_goal);
}

void raise(Run& run, std::span<const CheckResult> results) {
  for (std::size_t i = 0; i < results.size(); ++i) {
    auto& check = run.record.checks.at(i);
    if (check.state != CheckState::goal) continue;
    if (results[i].passed) {
      check.state = CheckState::green;
      check.green_from = run.record.landings;
      check.failure.clear();
      run.log(LogKind::event, fmt::format("goal met: `{}` passes", check.command));
    } else {
      check.failure = describe_failure({check.command}, results[i]);
    }
  }
}

std::vector<std::string> goals(const Run& run) {
  std::vector<std::string> commands;
  for (const auto& check : run.record.checks) {
    if (check.state == CheckState::goal) commands.push_back(check.command);
  }
  return commands;
}

std::string goal_failures(const Run& run) {
  std::string text;
  for (const auto& check : run.record.checks) {
    if (check.state == CheckState::goal) text += check.failure + "\n";
  }
  return text;
}

bool verifies(const Run& run, const TaskRecord& task) {
  if (task.state != TaskState::done || task.landed.empty()) return false;
  return task.failed_at_start || std::ranges::any_of(run.record.checks, [&](const auto& check) {
           return check.red_from < task.landing && task.landing <= check.green_from;
         });
}

std::string describe_failure(const Command& command, const CheckResult& result) {
  const auto how = result.timed_out ? std::string("timed out")
                                    : fmt::format("failed with exit status {}", result.exit_code);
  const auto output = trimmed(result.output);
  return excerpt(
      fmt::format("`{}` {}{}{}", display(command), how, output.empty() ? "." : ":\n", output),
      limits::failure_bytes);
}

}  // namespace afresh::ratchet
