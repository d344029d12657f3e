#include "cli/opening.h"

#include <fmt/format.h>

#include "cli/homecoming.h"
#include "common/agents/agent_traits.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

std::string reviews_part(const ReviewRules& review) {
  std::vector<std::string_view> reviews;
  if (review.plan) reviews.emplace_back("you approve the plan");
  if (review.agent) reviews.emplace_back("an agent reviews each task");
  if (review.human) reviews.emplace_back("you review each task");
  if (!review.judge.empty()) reviews.emplace_back("a judge rules on the result");
  return fmt::format("{}", fmt::join(reviews, ", then "));
}

}  // namespace

Lines opening_of(const RunStatus& status) {
  const auto& settings = status.spec.settings;
  const auto& limits = settings.limits;
  std::string who = settings.agent.empty() ? "a codemod" : agent_name(settings);
  std::vector<std::string> caps;
  std::vector<std::string> bounds;
  if (const auto& model = settings.model) {
    who = model->name;
    caps.push_back(counted(limits.max_tokens, "token"));
    if (model->price) caps.push_back(format_usd(limits.max_micro_usd));
    caps.push_back(format_count(model->context_ceiling) + " tokens a context");
    bounds.push_back(counted(limits.max_steps, "step") + " an iteration");
  }
  if (reports_usage(settings.outside)) caps.push_back(counted(limits.max_tokens, "token"));
  if (reports_cost(settings.outside)) caps.push_back(format_usd(limits.max_micro_usd));
  if (!settings.agent.empty())
    bounds.push_back(format_duration(limits.agent_timeout) + " an iteration");
  if (has_agent(settings))
    bounds.push_back(counted(limits.max_iterations, "iteration") + " a task");
  const auto fact = [](std::string_view name, const std::string& text) {
    return Line(name, Ink::dim).pad_to(8).hang().add(text, Ink::dim);
  };
  Lines lines{
      Line(fmt::format("Run {}: ", status.run.text), Ink::bold)
          .hang()
          .add(fmt::format(
              "{}, from {}{}", who, short_hash(status.spec.base),
              makes_branch(status.spec) ? " onto the branch " + status.spec.branch : "")),
      fact("Limits:", fmt::format("{} in all, {} at once, {} a command, {} a check",
                                  format_duration(limits.max_time), counted(limits.jobs, "task"),
                                  format_duration(limits.command_timeout),
                                  format_duration(limits.check_timeout)))};
  for (const auto& list : {caps, bounds}) {
    if (!list.empty()) lines.push_back(fact("", fmt::format("{}", fmt::join(list, ", "))));
  }
  if (const auto reviews = reviews_part(settings.review); !reviews.empty())
    lines.push_back(fact("Review:", reviews));
  return lines;
}

}  // namespace afresh
