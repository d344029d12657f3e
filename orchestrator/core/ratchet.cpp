#include "orchestrator/core/ratchet.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/check_results.h"
#include "orchestrator/core/task_orders.h"
#include "orchestrator/core/test_ratchet.h"
#include "orchestrator/core/test_words.h"

namespace afresh::ratchet {
namespace {

using test_ratchet::Occasion;

bool is_unmeasured(const GateCheck& check) {
  return check.state == CheckState::unmeasured;
}

bool was_goal(const GateCheck& check) {
  return is_unmeasured(check) && !check.failure.empty();
}

bool is_new(const GateCheck& check) {
  return is_unmeasured(check) && !was_goal(check);
}

bool is_due(const Run& run, const GateCheck& check) {
  return is_unmeasured(check) || check.doubted || check.junit != run.spec().settings.gate.junit;
}

// Some test ran, as opposed to a suite that could not even be loaded.
bool shows_red_suite(const CheckResult& result) {
  return result.tests_failed && std::ranges::any_of(result.reports, [](const TestReport& report) {
           return std::ranges::any_of(report.tests, [](const TestResult& test) {
             return test.outcome != TestOutcome::error;
           });
         });
}

void note_reports(GateCheck& check, const CheckResult& result) {
  if (!result.report_error.empty()) return;
  for (const auto& glob : result.matched) {
    if (std::ranges::count(check.matched, glob) == 0) check.matched.push_back(glob);
  }
}

// Why the check could never be part of a gate. Empty if it can.
std::string objection(const Run& run, const std::string& command, const CheckResult& result) {
  if (!result.missing_program.empty()) {
    return fmt::format(
        "the check `{}` needs `{}`, which is not installed. Install it (--setup COMMAND runs once "
        "in each clone), or correct the check.",
        command, result.missing_program);
  }
  if (result.timed_out) {
    return fmt::format("the check `{}` did not end within {}. Raise --check-timeout, or mend it.",
                       command, format_duration(run.limits().check_timeout));
  }
  if (result.report_error.empty()) return {};
  return fmt::format("the check `{}` left a bad report: {} Mend the check, or --junit.", command,
                     result.report_error);
}

// For a measurement of every check, with settings that a person has just given.
std::string objection_to_settings(const Run& run, const GateOrder& order, const Gated& gated) {
  auto globs = order.commands.empty() ? std::vector<std::string>{} : order.commands.front().junit;
  for (std::size_t i = 0; i < order.commands.size(); ++i) {
    auto reason = objection(run, order.commands[i].command.text, gated.results[i]);
    if (!reason.empty()) return reason;
    for (const auto& glob : gated.results[i].matched) std::erase(globs, glob);
  }
  // A suite that does not build yet may write the report once it does.
  if (globs.empty() || std::ranges::any_of(gated.results, check_results::failed_as_a_whole))
    return {};
  return fmt::format(
      "no check wrote a report that matches --junit {}. Have a --check write it, even when tests "
      "fail, or correct the glob, which starts at the repository's root.",
      shell_quoted(globs.front()));
}

std::vector<std::string> unwritten_reports(const Run& run) {
  const auto& checks = run.record.checks;
  auto globs = checks.empty() ? std::vector<std::string>{} : checks.front().junit;
  for (const auto& check : checks) {
    for (const auto& glob : check.matched) std::erase(globs, glob);
  }
  return globs;
}

// The goals that have no failure left turn green.
void promote_goals(Run& run, bool by_landing) {
  auto& checks = run.record.checks;
  const auto unwritten = unwritten_reports(run);
  // A report that is still missing may be any goal's to write, so the last of them waits for it.
  const bool wait = !unwritten.empty() && std::ranges::none_of(checks, [](const auto& check) {
    return check.state == CheckState::goal && !check.failure.empty();
  });
  for (auto& check : checks) {
    if (check.state != CheckState::goal || !check.failure.empty()) continue;
    if (wait) {
      check.failure = fmt::format("`{}` exits with 0, but no report matches --junit {}.",
                                  check.command, shell_quoted(unwritten.front()));
      run.log(LogKind::warning, check.failure);
      continue;
    }
    check.state = CheckState::green;
    check.green_from = run.record.landings;
    if (!by_landing) check.red_from = check.green_from;
    run.log(LogKind::event, fmt::format("goal met: `{}` passes", check.command));
  }
}

std::string_view opening_of(CheckState state) {
  if (state == CheckState::green) return "passes now, and must pass for anything to land";
  return state == CheckState::red ? "fails now, so the tests that pass must go on passing"
                                  : "fails now, so it is a goal: the run ends when it passes";
}

// No test ran when the check was first measured, and this is the same commit. If they run now, the
// fault lay outside the repository, and no task can have broken those that fail.
bool is_late_baseline(const Run& run, std::uint32_t place, const CheckResult& result) {
  const auto& check = run.record.checks[place];
  const auto never_ran = [](const TestEntry* test) { return test->outcome == TestOutcome::error; };
  return check.red_from == run.record.landings &&
         check_results::unreadable(check, result).empty() &&
         std::ranges::all_of(run.tests.of(place), never_ran);
}

void admit(Run& run, std::uint32_t place, const GateCommand& command, const CheckResult& result) {
  auto& check = run.record.checks[place];
  const bool first_time = is_new(check);
  const bool first_sight = first_time || check.junit != command.junit;
  if (first_sight) check.matched.clear();
  check.junit = command.junit;
  check.doubted = false;
  if (check.state != CheckState::green && (first_sight || is_unmeasured(check))) {
    const bool baseline = first_sight || is_late_baseline(run, place, result);
    check.state = baseline && shows_red_suite(result) ? CheckState::red : CheckState::goal;
    if (first_sight) check.red_from = check.green_from = run.record.landings;
  }
  if (check.state != CheckState::green)
    check.failure = check_results::failure_of(run, place, result);
  if (check.failure.empty() && (first_time || check.state == CheckState::red)) {
    check.state = CheckState::green;
  }
  check.flaky = check.flaky || check_results::wavered(result);
  note_reports(check, result);
  if (!check.failure.empty() || check.state == CheckState::green) {
    run.log(LogKind::event, fmt::format("`{}` {}", check.command, opening_of(check.state)));
  }
  test_ratchet::record(run, place, result,
                       first_sight ? Occasion::first_sight : Occasion::second_look);
}

}  // namespace

bool needs_measuring(const Run& run) {
  return !run.record.begun || std::ranges::any_of(run.record.checks, [&](const GateCheck& check) {
    return is_due(run, check);
  });
}

Probe measuring_probe(const Run& run) {
  Probe probe{.order = {.commit = run.record.head, .first = !run.record.begun}};
  for (const auto& check : run.record.checks) {
    if (!is_due(run, check)) continue;
    probe.order.commands.push_back({.command = {check.command},
                                    .attempts = attempts_to_fail,
                                    .junit = run.spec().settings.gate.junit});
    probe.roles.emplace_back();
  }
  return probe;
}

void take_measurements(Run& run, const Probe& probe, const Gated& gated) {
  auto& checks = run.record.checks;
  const auto& commands = probe.order.commands;
  const bool new_settings =
      !run.record.begun ||
      (!commands.empty() && std::ranges::any_of(checks, [&](const auto& check) {
        return !is_new(check) && check.junit != commands.front().junit;
      }));
  const auto mistake = new_settings ? objection_to_settings(run, probe.order, gated) : "";
  if (!mistake.empty()) {
    run.halt({RunState::stopped, StopCause::settings, mistake});
    return;
  }
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const auto check = std::ranges::find(checks, commands[i].command.text, &GateCheck::command);
    if (check == checks.end()) continue;
    const auto reason = is_new(*check) ? objection(run, check->command, gated.results[i]) : "";
    if (reason.empty()) {
      admit(run, static_cast<std::uint32_t>(check - checks.begin()), commands[i], gated.results[i]);
      continue;
    }
    checks.erase(check);
    run.log(LogKind::warning, "not added: " + reason);
    run.record.scheduler.results.push_back("add_check: error: " + reason);
    run.record.scheduler.wanted = true;
  }
  promote_goals(run, false);
  run.record.begun = true;
  if (!new_settings || run.spec().settings.gate.junit.empty()) return;
  for (auto& line : test_words::opening(test_ratchet::view(run))) {
    run.log(LogKind::event, std::move(line));
  }
  for (const auto& glob : unwritten_reports(run)) {
    run.log(LogKind::warning,
            fmt::format("no report matches --junit {} yet; the run is not done until one does",
                        shell_quoted(glob)));
  }
}

void doubt_goals(Run& run) {
  const bool tests_unmet = !test_ratchet::unmet_globs(run).empty();
  for (auto& check : run.record.checks) {
    if (check.state == CheckState::goal) check.state = CheckState::unmeasured;
    check.doubted = check.state == CheckState::red && tests_unmet;
  }
}

bool goals_in_doubt(const Run& run) {
  return std::ranges::any_of(run.record.checks,
                             [](const auto& check) { return was_goal(check) || check.doubted; });
}

void raise(Run& run, std::span<const CheckResult> results) {
  for (std::uint32_t place = 0; place < results.size(); ++place) {
    auto& check = run.record.checks.at(place);
    if (check.state != CheckState::green)
      check.failure = check_results::failure_of(run, place, results[place]);
    note_reports(check, results[place]);
    test_ratchet::record(run, place, results[place], Occasion::landing);
    if (check.state != CheckState::red || !check.failure.empty()) continue;
    check.state = CheckState::green;
    run.log(LogKind::event, fmt::format("`{}` {}", check.command, opening_of(check.state)));
  }
  promote_goals(run, true);
}

std::vector<std::string> goals(const Run& run) {
  std::vector<std::string> commands;
  for (const auto& check : run.record.checks) {
    if (check.state == CheckState::goal) commands.push_back(check.command);
  }
  for (const auto& glob : test_ratchet::unmet_globs(run)) {
    commands.push_back("--must-pass " + shell_quoted(glob));
  }
  return commands;
}

std::string goal_failures(const Run& run) {
  std::string text;
  const bool tests_unmet = !test_ratchet::unmet_globs(run).empty();
  if (tests_unmet) {
    for (const auto& line : test_words::goals(test_ratchet::view(run))) text += line + "\n";
  }
  for (const auto& check : run.record.checks) {
    if (check.state == CheckState::goal || (check.state == CheckState::red && tests_unmet)) {
      text += check.failure + "\n";
    }
  }
  return text;
}

bool verifies(const Run& run, const TaskRecord& task) {
  if (task.state != TaskState::done || task.landed.empty()) return false;
  const auto& mendings = run.tests.mendings();
  const bool mends = is_the_loop(run, task) ? !mendings.empty() : mendings.contains(task.landing);
  return mends || task.failed_at_start ||
         std::ranges::any_of(run.record.checks, [&](const auto& check) {
           return check.red_from < task.landing && task.landing <= check.green_from;
         });
}

std::string briefing(const GateCheck& check) {
  if (check.state == CheckState::goal) return check.command + "  # fails now";
  if (!check_results::has_tests(check)) return check.command;
  return fmt::format("{}  # {}do not break, skip, rename or delete a test that passes",
                     check.command,
                     check.state == CheckState::red ? "some tests fail already; " : "");
}

}  // namespace afresh::ratchet
