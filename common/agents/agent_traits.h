#pragma once
// What both sides know of a run's agent before it runs.

#include <string>

#include "common/text/text.h"
#include "schemas/work.h"

namespace afresh {

// The built-in one or an outside one, and not a codemod alone.
inline bool has_agent(const Settings& settings) {
  return settings.model || !settings.agent.empty();
}

// For people: the preset's name, or the start of the command.
inline std::string agent_name(const Settings& settings) {
  const auto& name = settings.outside.name;
  return name.empty() ? "`" + headline(settings.agent, 60) + "`" : name;
}

// An agent that speaks ACP may, and need not.
inline bool reports_usage(const OutsideAgent& agent) {
  return agent.format != AgentFormat::text;
}

inline bool reports_cost(const OutsideAgent& agent) {
  const bool tokens_only =
      agent.format == AgentFormat::codex || agent.format == AgentFormat::gemini;
  return reports_usage(agent) && (!tokens_only || agent.price.has_value());
}

inline bool reports_context(const OutsideAgent& agent) {
  return agent.format == AgentFormat::claude || agent.format == AgentFormat::opencode ||
         agent.format == AgentFormat::acp;
}

}  // namespace afresh
