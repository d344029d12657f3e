#include "cli/gate_report.h"

#include <fmt/format.h>

#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t max_listed = 8;
constexpr std::size_t line_bytes = 200;

std::vector<const TestView*> those(const TestsView& tests, TestStanding standing) {
  std::vector<const TestView*> found;
  for (const auto& test : tests.notable) {
    if (test.standing == standing) found.push_back(&test);
  }
  return found;
}

Line standing(std::string_view word, Ink ink) {
  return Line("  ").add(word, ink).pad_to(10);
}

Ink ink_of(CheckState state) {
  if (state == CheckState::unmeasured) return Ink::dim;
  if (state == CheckState::red) return Ink::yellow;
  return state == CheckState::green ? Ink::green : Ink::red;
}

Lines tests_part(const TestsView& tests) {
  Lines lines{Line(), Line("Tests on the branch: ", Ink::bold).hang().add(counts_of(tests))};
  for (const auto& glob : tests.unmatched) {
    lines.push_back(
        standing("FAILS", Ink::red)
            .hang()
            .add(fmt::format("--must-pass {} matches no test that runs", shell_quoted(glob))));
  }
  const auto list = [&](TestStanding which, const Line& start, std::string_view remark) {
    std::size_t listed = 0;
    for (const auto* test : those(tests, which)) {
      if (listed++ == max_listed) {
        lines.emplace_back("          ... and more, which --json lists", Ink::dim);
        break;
      }
      lines.push_back(
          Line(start)
              .add(headline(test->name, line_bytes))
              .add(fmt::format("  ({}{})", headline(test->report, line_bytes), remark), Ink::dim));
    }
  };
  list(TestStanding::goal, standing("FAILS", Ink::red), "");
  list(TestStanding::set_aside, standing("flaky", Ink::yellow), "; set aside");
  list(TestStanding::flaky, standing("flaky", Ink::yellow), "; must pass");
  list(TestStanding::red, standing("red", Ink::yellow), "");
  return lines;
}

}  // namespace

std::string_view word_for(CheckState state) {
  if (state == CheckState::unmeasured) return "not run";
  if (state == CheckState::red) return "red";
  return state == CheckState::green ? "passes" : "FAILS";
}

bool reads_tests(const RunStatus& status) {
  return status.begun && !status.spec.settings.gate.junit.empty();
}

std::string counts_of(const TestsView& tests) {
  return fmt::format("{} green, {} red, {}, {} skipped, {} set aside", format_count(tests.green),
                     format_count(tests.red), counted(tests.goals, "goal"),
                     format_count(tests.skipped), format_count(tests.set_aside));
}

Lines checks_part(const RunStatus& status) {
  Lines lines;
  if (!status.checks.empty()) lines = {Line(), Line("Checks on the branch", Ink::bold)};
  for (const auto& check : status.checks) {
    lines.push_back(standing(word_for(check.state), ink_of(check.state))
                        .add(headline(check.command, line_bytes))
                        .add(check.flaky ? "  (flaky)" : "", Ink::yellow));
  }
  if (reads_tests(status)) append(lines, tests_part(status.tests));
  return lines;
}

}  // namespace afresh
