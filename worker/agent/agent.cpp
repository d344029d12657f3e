#include "worker/agent/agent.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "common/errors.h"
#include "common/limits.h"
#include "common/spend.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "prompts/agent_cut_short.h"
#include "prompts/agent_last_turn.h"
#include "prompts/agent_nudge.h"
#include "prompts/agent_research.h"
#include "prompts/agent_system.h"
#include "worker/agent/context.h"
#include "worker/agent/rut_detector.h"
#include "worker/agent/toolbox.h"

namespace afresh {
namespace {

// All in tokens.
constexpr std::size_t last_turn_room = 160;     // For the request to write notes.
constexpr std::size_t least_step_room = 400;    // For that, a short reply and its result.
constexpr std::size_t most_step_room = 4000;    // Large contexts see longer replies.
constexpr std::size_t result_overhead = 32;     // Around a tool's result.
constexpr std::size_t least_result = 24;        // Enough to tell success from failure.
constexpr std::size_t most_result = 12'000;     // One result never crowds out the work.
constexpr std::size_t protocol_overhead = 500;  // Around the system prompt and the tools.

constexpr unsigned most_nudges = 2;

std::string system_prompt(bool research) {
  std::string text(prompts::agent_system);
  if (research)
    text += fmt::format(prompts::agent_research, fmt::arg("bytes", limits::summary_bytes));
  return text;
}

void require_room(std::string_view brief, std::size_t room, std::size_t room_to_work) {
  const auto most = less(room, room_to_work);
  if (estimate_tokens(brief) <= most) return;
  throw SettingsError(fmt::format(
      "The prompt is about {} tokens, and this model's context has room for one of {}. Shorten it, "
      "move its detail to a file in the repository, or use a larger --context-window.",
      format_count(estimate_tokens(brief)), format_count(most)));
}

// Wherever the model put finish, it meant the other calls to happen.
std::vector<ToolCall> with_finish_last(const std::vector<ToolCall>& calls) {
  const auto is_finish = [](const ToolCall& call) { return call.name == "finish"; };
  std::vector<ToolCall> ordered;
  std::ranges::remove_copy_if(calls, std::back_inserter(ordered), is_finish);
  std::ranges::copy_if(calls, std::back_inserter(ordered), is_finish);
  return ordered;
}

class Agent {
 public:
  Agent(const Assignment& assignment, const ModelAccess& access)
      : assignment_(assignment), access_(access), toolbox_(assignment, access.secrets) {}

  Attempt work(const Model& model) {
    open_context(model);
    const auto max_steps = assignment_.settings.limits.max_steps;
    for (std::uint32_t step = 1; step <= max_steps; ++step) {
      const bool full = step > 1 && conversation_->room() < step_room_;
      const bool last_turn = full || (step > 1 && step == max_steps);
      if (last_turn) tell(prompts::agent_last_turn);

      const auto reply = think();
      if (const auto finish = act_and_observe(reply)) return finished(*finish);

      if (last_turn && reply.calls.empty()) parting_words_ = reply.text;
      if (full) return unclaimed("the context is full");
      if (ruts_.in_a_rut()) {
        return unclaimed("the same action gave the same result three times. Try another way");
      }
      silent_replies_ = reply.calls.empty() ? silent_replies_ + 1 : 0;
      if (silent_replies_ > most_nudges) {
        parting_words_ = reply.text;
        return unclaimed("you kept replying without a tool call. Only finish ends a task");
      }
      if (reply.cut_short || reply.calls.empty()) {
        tell(reply.cut_short ? prompts::agent_cut_short : prompts::agent_nudge);
      }
    }
    return unclaimed("it reached the limit on steps");
  }

  // The words vary only with the cause, so that the core can tell when nothing changes.
  Attempt unclaimed(std::string_view cause) const {
    return {
        .ending = Ending::unclaimed,
        .summary = excerpt(parting_words_, limits::summary_bytes),
        .notes = notes(),
        .failure = fmt::format("The last iteration ended before the task was done: {}.", cause)};
  }

  Attempt interrupted(std::optional<Trouble> trouble = {}) const {
    return {.ending = Ending::interrupted, .notes = notes(), .trouble = std::move(trouble)};
  }

 private:
  void open_context(const Model& model) {
    const auto& task = assignment_.task;
    const auto system = system_prompt(task.research);
    conversation_ = start_conversation(model, access_, assignment_.desk, system, agent_tools());
    const auto& brief = task.brief;
    require_room(brief, conversation_->room(), least_step_room);
    // At least half of what the brief leaves is for the work.
    const auto spare = (conversation_->room() - estimate_tokens(brief)) / 2;
    assignment_.desk.log(LogKind::prompt, system);
    tell(describe_task(task, assignment_.diffstat, spare));
    step_room_ = std::clamp(conversation_->room() / 8, least_step_room, most_step_room);
  }

  void tell(std::string_view text) {
    assignment_.desk.log(LogKind::prompt, text);
    conversation_->add_user(text);
  }

  ModelReply think() {
    auto reply = conversation_->next();
    if (!trimmed(reply.text).empty()) assignment_.desk.log(LogKind::thought, trimmed(reply.text));
    return reply;
  }

  std::optional<action::Finish> act_and_observe(const ModelReply& reply) {
    const auto calls = with_finish_last(reply.calls);
    bool mishap = reply.cut_short;
    auto calls_left = calls.size();
    for (const auto& call : calls) {
      if (assignment_.desk.stop().stop_requested()) throw Interrupted();
      assignment_.desk.log(LogKind::action, describe_call(call));
      const auto max_tokens = room_for_result(calls_left--);
      const auto observation = toolbox_.use(call, max_tokens, mishap);
      if (observation.finish) return observation.finish;
      mishap = mishap || observation.refused;
      ruts_.record(call, observation);
      const auto shown = excerpt_tokens(observation.text, max_tokens);
      assignment_.desk.log(LogKind::observation, shown);
      conversation_->add_result(call, shown);
    }
    return std::nullopt;
  }

  std::size_t room_for_result(std::size_t calls_left) const {
    // One share more than there are calls leaves room to act on what they show.
    const auto share = less(conversation_->room(), last_turn_room) / (calls_left + 1);
    return std::clamp(less(share, result_overhead), least_result, most_result);
  }

  Attempt finished(const action::Finish& finish) {
    if (finish.ending == Ending::unclaimed) {
      parting_words_ = finish.summary;
      return unclaimed("you asked to continue in a fresh context");
    }
    return {.ending = finish.ending,
            .summary = excerpt(finish.summary, limits::summary_bytes),
            .notes = notes()};
  }

  std::string notes() const {
    if (const auto& written = toolbox_.new_notes()) return *written;
    const auto& old = assignment_.task.notes;
    if (trimmed(parting_words_).empty() || old.ends_with(trimmed(parting_words_))) return old;
    // With no note, the model's last words are the best account of where it got to.
    return excerpt(trimmed(old + "\n" + parting_words_), limits::notes_bytes);
  }

  const Assignment& assignment_;
  const ModelAccess& access_;
  Toolbox toolbox_;
  RutDetector ruts_;
  std::unique_ptr<Conversation> conversation_;
  std::size_t step_room_ = 0;
  unsigned silent_replies_ = 0;
  std::string parting_words_;
};

}  // namespace

Attempt run_builtin_agent(const Assignment& assignment, const Model& model,
                          const ModelAccess& access) {
  Agent agent(assignment, access);
  try {
    return agent.work(model);
  } catch (const ContextFull& full) {
    return agent.unclaimed(full.what());
  } catch (const Interrupted&) {
    return agent.interrupted();
  } catch (const SettingsError& error) {
    return agent.interrupted(Trouble{TroubleCause::settings, error.what()});
  } catch (const std::exception& error) {
    return agent.interrupted(Trouble{TroubleCause::machine, access.secrets.masked(error.what())});
  }
}

void require_brief_fits(std::string_view brief, const Model& model) {
  auto opening = estimate_tokens(system_prompt(true)) + protocol_overhead;
  for (const auto& tool : agent_tools()) {
    opening += estimate_tokens(tool.description) + estimate_tokens(tool.parameters);
  }
  require_room(brief, less(model.context_ceiling, opening), least_step_room + last_turn_room);
}

}  // namespace afresh
