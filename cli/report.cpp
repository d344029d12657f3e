#include "cli/report.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "cli/gate_report.h"
#include "cli/homecoming.h"
#include "cli/next_steps.h"
#include "cli/run_facts.h"
#include "cli/task_report.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t line_bytes = 200;

Lines cost_part(const RunStatus& status) {
  const auto& settings = status.spec.settings;
  std::string model =
      settings.agent.empty() ? "no model calls" : "the outside agent's spending is unknown";
  if (has_cost(status)) model = format_usd(status.spent.micro_usd);
  if (settings.model || status.spent.input_tokens > 0) {
    model = fmt::format(
        "{} tokens in, {} out{}", format_count(status.spent.input_tokens),
        format_count(status.spent.output_tokens),
        has_cost(status) ? ", " + format_usd(status.spent.micro_usd) : " (no --price given)");
  }
  return {Line(), Line("Cost: ", Ink::bold)
                      .hang()
                      .add(fmt::format("{}; {}; {}", model, counted(status.gate_runs, "gate run"),
                                       time_taken(status)))};
}

Line prose(std::string_view text, Ink ink = Ink::plain) {
  return Line().hang().add(text, ink);
}

Ink ink_of(const RunStatus& status) {
  if (status.state == RunState::done) return Ink::green;
  if (status.state == RunState::running) return Ink::cyan;
  const bool failed = status.state == RunState::incomplete || status.state == RunState::stopped;
  return failed && status.cause != StopCause::cap ? Ink::red : Ink::yellow;
}

Lines verdict_part(const RunStatus& status) {
  Lines lines{prose(fmt::format("Run {} is {}{}", status.run.text, name_of(status.state),
                                status.reason.empty() ? "." : ": "),
                    ink_of(status))};
  const auto reason = split(printable(trimmed(status.reason)), '\n');
  if (!reason.empty()) lines.front().add(reason.front());
  for (const auto& line : reason | std::views::drop(1)) lines.emplace_back(line);
  return lines;
}

Lines holds_part(const RunStatus& status) {
  Lines lines;
  lines.reserve(status.holds.size());
  for (const auto& hold : status.holds) {
    const auto until = std::chrono::system_clock::now() + hold.remaining;
    lines.push_back(prose(
        fmt::format("Waiting for {} until {:%a %H:%M:%S %Z}: {}", headline(hold.model, line_bytes),
                    fmt::localtime(std::chrono::system_clock::to_time_t(until)),
                    headline(hold.why, line_bytes)),
        Ink::yellow));
  }
  return lines;
}

Lines branch_part(const RunStatus& status, const ReportContext& context) {
  if (!makes_branch(status.spec)) return {};
  Lines lines{prose(
      status.head == status.spec.base
          ? fmt::format("Nothing has landed on the branch {}.", status.spec.branch)
          : fmt::format("The branch {} is at {}.", status.spec.branch, short_hash(status.head)))};
  if (!context.left_alone.empty()) {
    lines.push_back(prose(fmt::format("Your copy of it was left alone, as {}. The run's is {}.",
                                      context.left_alone, head_ref(status.run))));
  }
  return lines;
}

}  // namespace

Lines report_of(const RunStatus& status, const ReportContext& context, std::size_t columns) {
  Lines lines;
  for (const auto& part :
       {verdict_part(status), branch_part(status, context), holds_part(status), tasks_part(status),
        checks_part(status), cost_part(status), next_part(status, context, columns)}) {
    append(lines, part);
  }
  return lines;
}

}  // namespace afresh
