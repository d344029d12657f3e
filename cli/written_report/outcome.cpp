#include "cli/written_report/outcome.h"

#include <fmt/format.h>

#include "cli/run_facts.h"
#include "cli/written_report/document.h"
#include "common/agents/agent_traits.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {

std::string title_of(const RunSpec& spec) {
  // A prompt from a file often opens with a heading.
  auto prompt = trimmed(spec.prompt);
  const auto marks = prompt.find_first_not_of('#');
  if (marks != std::string_view::npos && prompt[marks] == ' ') prompt.remove_prefix(marks);
  if (!prompt.empty()) return document::legible_line(prompt);
  const auto& plan = spec.source.plan;
  return document::legible_line(plan ? "Carry out " + plan->path : "Run " + spec.exec);
}

std::string verdict_of(const RunStatus& status) {
  if (status.cause == StopCause::cap) return "stopped at a cap";
  if (status.state == RunState::stopped) return "has stopped";
  if (status.state == RunState::incomplete) return "ended with work left";
  if (status.state == RunState::cancelled) return "was cancelled";
  return fmt::format("is {}", name_of(status.state));
}

std::string cost_of(const RunStatus& status) {
  if (has_cost(status)) return format_usd(status.spent.micro_usd);
  return has_agent(status.spec.settings) ? "unknown" : "none";
}

}  // namespace afresh
