#include "orchestrator/core/check_results.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/gate/test_ids.h"
#include "common/limits.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/test_ratchet.h"
#include "orchestrator/core/test_words.h"

namespace afresh::check_results {
namespace {

using test_ratchet::Loss;

// Beside the names and messages of tests.
constexpr std::size_t output_beside_tests = 1500;
// Reports and logs show only a failure's first line, which has to have room for the tests.
constexpr std::size_t command_beside_tests = 60;

std::string with_output(const Command& command, const std::string& news,
                        const CheckResult& result) {
  return excerpt(fmt::format("`{}` {}{}", headline(display(command), command_beside_tests), news,
                             excerpt(trimmed(result.output), output_beside_tests)),
                 limits::failure_bytes);
}

}  // namespace

std::string describe_failure(const Command& command, const CheckResult& result) {
  const auto how = result.timed_out ? std::string("timed out")
                                    : fmt::format("failed with exit status {}", result.exit_code);
  const auto output = trimmed(result.output);
  return excerpt(
      fmt::format("`{}` {}{}{}", display(command), how, output.empty() ? "." : ":\n", output),
      limits::failure_bytes);
}

bool failed_as_a_whole(const CheckResult& result) {
  return !result.passed && !result.tests_failed && !result.partial;
}

bool wavered(const CheckResult& result) {
  const auto has_flaky_test = [](const TestReport& report) {
    return std::ranges::count(report.tests, TestOutcome::flaky, &TestResult::outcome) > 0;
  };
  return result.passed && !result.tests_failed && result.attempts > 1 &&
         std::ranges::none_of(result.reports, has_flaky_test);
}

std::string unreadable(const GateCheck& check, const CheckResult& result) {
  if (result.partial) return {};
  if (!result.report_error.empty()) {
    return with_output({check.command}, fmt::format("left a bad report: {}\n", result.report_error),
                       result);
  }
  if (result.timed_out) return describe_failure({check.command}, result);
  if (!has_tests(check) || !result.matched.empty()) return {};
  if (!result.passed) return describe_failure({check.command}, result);
  return fmt::format("`{}` wrote no report that matches {}, so none of its tests counts as passed.",
                     check.command, fmt::join(check.matched, " or "));
}

std::string failure_of(const Run& run, std::uint32_t place, const CheckResult& result) {
  const auto& check = run.record.checks[place];
  if (auto why = unreadable(check, result); !why.empty()) return why;
  if (failed_as_a_whole(result)) return describe_failure({check.command}, result);
  auto failures = test_ratchet::failures(run, place, result);
  if (failures.empty()) return {};
  const auto count = counted(failures.size(), "test");
  if (check.state == CheckState::red) {
    const auto& wanted = run.spec().settings.gate.must_pass;
    std::erase_if(failures, [&](const Loss& loss) { return !names_test(wanted, loss.id); });
  }
  return with_output({check.command},
                     fmt::format("fails {}.\n{}", count, test_words::messages(failures)), result);
}

std::optional<Fault> judge(const Run& run, const TrialRole& role, const Command& command,
                           const CheckResult& result) {
  if (!role.of_gate) {
    return result.passed ? std::nullopt : std::optional(Fault{describe_failure(command, result)});
  }
  const auto& check = run.record.checks.at(role.check);
  if (!role.required && !has_tests(check)) return std::nullopt;
  if (auto why = unreadable(check, result); !why.empty()) return Fault{std::move(why)};
  const auto losses = test_ratchet::losses(run, role.check, result);
  const bool failed = role.required && failed_as_a_whole(result);
  if (losses.empty()) {
    return failed ? std::optional(Fault{describe_failure(command, result)}) : std::nullopt;
  }
  Fault fault{with_output(command, test_words::tell(losses), result)};
  if (std::ranges::all_of(losses,
                          [](const Loss& loss) { return loss.kind == Loss::Kind::broken; })) {
    for (const auto& loss : losses) fault.broken.push_back(loss.id);
  }
  return fault;
}

}  // namespace afresh::check_results
