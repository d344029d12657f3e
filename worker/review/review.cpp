#include "worker/review/review.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/agents/agent_traits.h"
#include "common/errors.h"
#include "common/limits.h"
#include "common/text/json_value.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "prompts/review_last_turn.h"
#include "prompts/review_no_call.h"
#include "prompts/review_outside.h"
#include "prompts/review_system.h"
#include "prompts/review_tool.h"
#include "worker/agent/working_context.h"
#include "worker/outside/agent_driver.h"
#include "worker/outside/answer_text.h"
#include "worker/review/dossier.h"

namespace afresh {
namespace {

constexpr auto verdict_tool = "verdict";
constexpr unsigned most_silent_replies = 2;
// An outside agent's window is unknown. This is half of the largest built-in context.
constexpr std::size_t outside_dossier_tokens = 40'000;

Verdict verdict_named(std::string_view word) {
  const auto name = lower_case(trimmed(word));
  if (name == "accept" || name == "accepted") return Verdict::accepted;
  return name == "reject" || name == "rejected" ? Verdict::rejected : Verdict::none;
}

Ruling no_verdict(std::string_view cause) {
  return {Verdict::none, fmt::format("The reviewer gave no verdict: {}.", cause)};
}

// Empty unless the reply's only call is a sound verdict. One beside other calls was given before
// their results were read.
std::optional<Ruling> ruling_in(const ModelReply& reply) {
  if (reply.calls.size() != 1 || reply.calls.front().name != verdict_tool) return std::nullopt;
  const auto arguments = JsonValue::parse(reply.calls.front().arguments);
  Ruling ruling{verdict_named(arguments["ruling"].text()), arguments["reason"].text()};
  if (ruling.verdict == Verdict::none) return std::nullopt;
  return ruling;
}

class BuiltinReviewer {
 public:
  BuiltinReviewer(const Assignment& assignment, const Model& model, const ModelAccess& access)
      : desk_(assignment.desk),
        workshop_{assignment, model, access},
        question_{.brief = std::string(review_question(assignment.task)),
                  .file = assignment.task.file,
                  .research = true,
                  .step = Step::review},
        toolbox_(workshop_, question_, 0, {}),
        context_(
            workshop_,
            {"review", assignment.task.iteration, std::string(prompts::review_system), tools()},
            question_, "", "") {}

  Ruling rule(const Repository& objects) {
    const auto& assignment = workshop_.assignment;
    // The other half is for looking around.
    context_.tell(ContextLayer::task, "the change",
                  review_dossier(assignment, objects, context_.room() / 2));
    unsigned silent_replies = 0;
    for (std::uint32_t step = 1;; ++step) {
      const bool last_turn = context_.is_full() || step >= assignment.settings.limits.max_steps;
      const auto reply = think(last_turn);
      if (const auto ruling = ruling_in(reply)) {
        desk_.log(LogKind::action, describe_call(reply.calls.front()));
        return *ruling;
      }
      if (last_turn) return no_verdict("it ran out of steps or of room");
      silent_replies = reply.calls.empty() ? silent_replies + 1 : 0;
      if (silent_replies > most_silent_replies) return no_verdict("it kept calling no tool");
      look(reply.calls);
      context_.end_step();
      if (reply.calls.empty()) context_.tell(prompts::review_no_call);
    }
  }

 private:
  [[nodiscard]] std::vector<ToolSpec> tools() const {
    auto offered = toolbox_.tools();
    offered.push_back(
        {verdict_tool, "End the review. Call it alone.", std::string(prompts::review_tool)});
    return offered;
  }

  ModelReply think(bool last_turn) {
    if (last_turn) context_.tell(prompts::review_last_turn);
    auto reply = context_.next(
        last_turn ? Turn{.tools = ToolUse::required, .tool = verdict_tool, .last = true} : Turn{});
    if (!trimmed(reply.text).empty()) desk_.log(LogKind::thought, trimmed(reply.text));
    return reply;
  }

  void look(const std::vector<ToolCall>& calls) {
    const Observation unsound{
        .text = "Error: Call verdict once and alone, with `ruling` as accept or reject.",
        .refused = true};
    auto calls_left = calls.size();
    for (const auto& call : calls) {
      if (desk_.stop().stop_requested()) throw Interrupted();
      desk_.log(LogKind::action, describe_call(call));
      const auto max_tokens = context_.room_for_result(calls_left--);
      context_.show(call,
                    call.name == verdict_tool ? unsound : toolbox_.use(call, max_tokens, false),
                    max_tokens);
    }
  }

  LeaseDesk& desk_;
  Workshop workshop_;
  TaskOrder question_;
  Toolbox toolbox_;
  WorkingContext context_;
};

Ruling ask_builtin(const Assignment& assignment, const Repository& objects, const Model& model,
                   const ModelAccess& access) {
  try {
    return BuiltinReviewer(assignment, model, access).rule(objects);
  } catch (const ContextFull& full) {
    return no_verdict(full.what());
  }
}

// The instructions come last and hold the verdicts in mid-sentence, so an echo is never one.
Ruling ask_outside(const Assignment& assignment, const Repository& objects,
                   ProviderMemory& memory) {
  const auto prompt = fmt::format("# Your task\n{}\n\n{}\n{}", review_question(assignment.task),
                                  review_dossier(assignment, objects, outside_dossier_tokens),
                                  prompts::review_outside);
  TalkMonitor monitor(assignment.desk, assignment.settings.outside);
  const auto end = AgentDriver(assignment.settings, assignment.shell, assignment.desk, memory)
                       .talk(AgentRole::worker, prompt, monitor, assignment.task.file);
  if (end.ending == TalkEnding::outage) throw Interrupted();
  if (end.ending == TalkEnding::timed_out) return no_verdict("it ran out of time");
  if (end.ending == TalkEnding::cut) return no_verdict("it passed the --context-ceiling");
  if (end.ending != TalkEnding::answered) {
    return {Verdict::none, "The reviewer gave no verdict. " + end.why};
  }
  const auto said = verdict_in(end.answer);
  const auto verdict = said ? verdict_named(said->word) : Verdict::none;
  if (!said || verdict == Verdict::none) return no_verdict("its last line was not one");
  return {verdict, end_of(said->reason, limits::failure_bytes)};
}

}  // namespace

Ruling review_change(const Assignment& assignment, const Repository& objects,
                     const ModelAccess& access) {
  const auto& settings = assignment.settings;
  if (!has_agent(settings)) {
    throw SettingsError("A review needs an agent. Give --model or --agent.");
  }
  auto ruling = settings.model ? ask_builtin(assignment, objects, *settings.model, access)
                               : ask_outside(assignment, objects, *access.memory);
  ruling.reason = excerpt(trimmed(access.secrets.masked(ruling.reason)), limits::failure_bytes);
  if (ruling.verdict == Verdict::rejected && ruling.reason.empty()) {
    ruling.reason = "The reviewer gave no reason.";
  }
  return ruling;
}

}  // namespace afresh
