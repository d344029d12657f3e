#include "worker/agent/agent.h"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "common/errors.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "prompts/agent_asked.h"
#include "prompts/agent_cut_short.h"
#include "prompts/agent_last_turn.h"
#include "prompts/agent_nudge.h"
#include "prompts/agent_research.h"
#include "prompts/agent_subagent.h"
#include "prompts/agent_subagent_last_turn.h"
#include "prompts/agent_summarize.h"
#include "prompts/agent_system.h"
#include "worker/agent/reflection.h"
#include "worker/agent/rut_detector.h"
#include "worker/agent/toolbox.h"
#include "worker/agent/working_context.h"
#include "worker/nudge_inbox.h"
#include "worker/trouble.h"

namespace afresh {
namespace {

constexpr unsigned most_silent_replies = 2;

std::string system_prompt(const TaskOrder& task, bool is_subagent) {
  std::string text(task.asks ? prompts::agent_asked : prompts::agent_system);
  if (is_subagent) {
    text = prompts::agent_subagent;
    if (task.research) text += "Change nothing.\n";
  } else if (task.research && !task.asks) {
    text += prompts::agent_research;
  }
  const auto bytes = task.asks && !is_subagent ? limits::answer_bytes : limits::summary_bytes;
  return replace_all(text, "{bytes}", std::to_string(bytes));
}

// Wherever the model put a call that ends the iteration, it meant the others to happen.
std::vector<ToolCall> with_ending_last(const std::vector<ToolCall>& calls) {
  std::vector<ToolCall> ordered;
  const auto rank = [](const ToolCall& call) {
    return std::pair(call.name == "finish", call.name == "split");
  };
  for (const auto& call : calls) {
    ordered.insert(std::ranges::upper_bound(ordered, rank(call), {}, rank), call);
  }
  return ordered;
}

// How an agent's or a subagent's work came to an end.
struct Parting {
  Ending ending{};
  std::string words{};  // Its last ones, in full.
  std::string cause{};  // Why it is unclaimed. Varies with nothing else, for the core's sake.
  bool lost_its_way{};  // As against running out of room, which is no failure.
  std::vector<ChildTask> children{};
};

class Agent {
 public:
  Agent(Workshop& workshop, TaskOrder task, unsigned depth)
      : workshop_(workshop),
        desk_(workshop.assignment.desk),
        task_(std::move(task)),
        depth_(depth),
        purpose_(depth == 0 ? "work" : fmt::format("subagent {}", workshop.subagents)),
        toolbox_(workshop, task_, depth,
                 [this](const std::string& prompt) { return delegate(prompt); }) {}

  Parting work() {
    if (workshop_.servers) toolbox_.add_server_tools(*workshop_.servers);
    try {
      return take_steps();
    } catch (const ContextFull& full) {
      return {.cause = full.what()};
    }
  }

  void learn_from_failure() {
    task_.hindsight = {.reflection =
                           reflect(workshop_.assignment, workshop_.model, workshop_.access)};
  }

  [[nodiscard]] const Hindsight& hindsight() const { return task_.hindsight; }
  [[nodiscard]] const Trail& trail() const { return trail_; }
  [[nodiscard]] bool wrote_notes() const { return toolbox_.new_notes().has_value(); }
  [[nodiscard]] std::string notes() const { return toolbox_.new_notes().value_or(task_.notes); }

 private:
  Parting take_steps() {
    open_context("");
    const auto max_steps = step_limit();
    for (std::uint32_t step = 1;; ++step) {
      if (depth_ > 0 && is_overruled()) return {Ending::interrupted};
      heed_nudges();
      const bool full = context_->is_full();
      if (full && step < max_steps && strategy() == ContextStrategy::summarize) {
        summarize();
        continue;
      }
      const bool last_turn = full || step >= max_steps;
      const auto reply = last_turn && step > 1 ? take_last_turn() : think({.last = last_turn});
      if (auto parting = act_and_observe(reply, last_turn)) return std::move(*parting);
      if (auto parting = end_step(reply, full, last_turn)) return std::move(*parting);
    }
  }

  std::optional<Parting> end_step(const ModelReply& reply, bool full, bool last_turn) {
    if (!unheard().empty()) {
      // The next context shows what this one cannot, and the wait costs the task no iteration.
      if (last_turn) return Parting{Ending::interrupted, reply.calls.empty() ? reply.text : ""};
      context_->end_step();
      return std::nullopt;
    }
    if (auto parting = answer_in_plain_text(reply)) return parting;
    if (auto parting = must_stop(reply, full, last_turn)) return parting;
    context_->end_step();
    if (reply.cut_short || reply.calls.empty()) {
      context_->tell(reply.cut_short ? prompts::agent_cut_short : prompts::agent_nudge);
    }
    return std::nullopt;
  }

  // What a person has sent, and this agent has yet to be shown. `fresh` comes by the stop token.
  [[nodiscard]] std::vector<Nudge> unheard() const {
    if (workshop_.assignment.nudges == nullptr) return {};
    auto nudges = workshop_.assignment.nudges->unseen();
    std::erase_if(nudges, [&](const Nudge& nudge) { return nudge.number <= heard_; });
    if (std::ranges::count(nudges, NudgeKind::fresh, &Nudge::kind) > 0) throw Interrupted();
    return nudges;
  }

  // The thought behind the work in hand is to be replaced, and a subagent is part of that work.
  [[nodiscard]] bool is_overruled() const {
    return std::ranges::count(unheard(), NudgeKind::thought, &Nudge::kind) > 0;
  }

  void heed_nudges() {
    for (const auto& nudge : unheard()) {
      if (depth_ > 0 && nudge.kind == NudgeKind::thought) return;
      if (!context_->heed(nudge)) return;
      take_to_heart(nudge);
    }
  }

  // A subagent reads advice too, but it counts as seen only once the task's own agent has.
  void take_to_heart(const Nudge& nudge) {
    heard_ = nudge.number;
    if (depth_ == 0) workshop_.assignment.nudges->see_through(nudge.number);
    // The order's brief is older, so a context that follows a summary gets it from here.
    if (nudge.kind == NudgeKind::advice) task_.nudges.push_back(nudge);
    ruts_ = {};
    silent_replies_ = 0;
    plain_text_.clear();
  }

  // Empty for a call that may run.
  [[nodiscard]] std::string_view why_held_back(const ToolCall& call, bool last_turn) const {
    if (!last_turn && is_overruled()) return "Not run, as a person has changed the plan.";
    const bool ends_the_task = depth_ == 0 && (call.name == "finish" || call.name == "split");
    if (ends_the_task && !unheard().empty()) return "Not run, as a person has just written to you.";
    return {};
  }

  ModelReply take_last_turn() {
    context_->tell(depth_ == 0 ? prompts::agent_last_turn : prompts::agent_subagent_last_turn);
    if (depth_ > 0) return think({.tools = ToolUse::required, .tool = "finish", .last = true});
    // Without a note, plain text will do: see notes_after().
    return think({.tools = wrote_notes() ? ToolUse::required : ToolUse::free, .last = true});
  }

  // A question has no check that needs a claim, so a model that talks on after a nudge has
  // answered. The shorter of its two texts may only point at the other.
  std::optional<Parting> answer_in_plain_text(const ModelReply& reply) {
    const bool plain = task_.asks && reply.calls.empty() && !reply.cut_short && !reply.refused;
    const auto earlier = std::exchange(plain_text_, plain ? trimmed(reply.text) : "");
    if (earlier.empty() || plain_text_.empty()) return std::nullopt;
    return Parting{Ending::claimed, earlier.size() > plain_text_.size() ? earlier : plain_text_};
  }

  std::optional<Parting> must_stop(const ModelReply& reply, bool full, bool last_turn) {
    const auto stopped = [&](std::string cause, bool lost_its_way) {
      return Parting{Ending::unclaimed, reply.calls.empty() ? reply.text : "", std::move(cause),
                     lost_its_way};
    };
    if (full) return stopped("the context is full", false);
    if (ruts_.in_a_rut()) {
      return stopped("the same action gave the same result three times. Try another way", true);
    }
    silent_replies_ = reply.calls.empty() ? silent_replies_ + 1 : 0;
    if (silent_replies_ > most_silent_replies) {
      return stopped("you kept replying without a tool call. Only finish ends a task", true);
    }
    if (last_turn) return stopped("it reached the limit on steps", false);
    return std::nullopt;
  }

  [[nodiscard]] ContextStrategy strategy() const { return workshop_.assignment.settings.context; }

  [[nodiscard]] std::uint32_t step_limit() const {
    const auto steps = workshop_.assignment.settings.limits.max_steps;
    return depth_ == 0 ? steps : std::min(steps, limits::subagent_steps);
  }

  void open_context(const std::string& summary) {
    task_.notes = notes();
    // A new context has room for what the last one had not.
    for (const auto& nudge : depth_ == 0 ? unheard() : std::vector<Nudge>()) {
      take_to_heart(nudge);
      if (nudge.kind != NudgeKind::thought) continue;
      drop_thought();
      task_.nudges.push_back(nudge);
    }
    context_.reset();
    context_ = std::make_unique<WorkingContext>(
        workshop_,
        ContextOpening{purpose_, task_.iteration,
                       system_prompt(task_, depth_ > 0) + toolbox_.server_notes(),
                       toolbox_.tools()},
        task_, depth_ == 0 ? workshop_.assignment.diffstat : "", summary);
    drop_thought();
  }

  // It is the last one only until the agent has had another.
  void drop_thought() {
    std::erase_if(task_.nudges,
                  [](const Nudge& nudge) { return nudge.kind == NudgeKind::thought; });
  }

  void summarize() {
    context_->tell(prompts::agent_summarize);
    const auto reply = think({.tools = ToolUse::forbidden, .last = true});
    if (!reply.refused && !trimmed(reply.text).empty()) {
      summary_ = reply.text;
      open_context(summary_);
      return;
    }
    log(LogKind::warning,
        fmt::format("the model wrote no summary, so the next context gets its last actions.{}",
                    reply.cut_short ? " Raise --max-reply, or lower --effort." : ""));
    open_context(fmt::format("{}\n\nYour last actions:\n{}", summary_, trail_.text("")));
  }

  ModelReply think(const Turn& turn) {
    auto reply = context_->next(turn);

    if (!trimmed(reply.text).empty()) log(LogKind::thought, trimmed(reply.text));
    return reply;
  }

  std::optional<Parting> act_and_observe(const ModelReply& reply, bool last_turn) {
    bool mishap = reply.cut_short;
    auto calls_left = reply.calls.size();
    for (const auto& call : with_ending_last(reply.calls)) {
      if (desk_.stop().stop_requested()) throw Interrupted();
      const auto action = describe_call(call);
      log(LogKind::action, action);
      const auto max_tokens = context_->room_for_result(calls_left--);
      if (const auto why = why_held_back(call, last_turn); !why.empty()) {
        context_->show(call, {.text = std::string(why), .refused = true}, max_tokens);
        continue;
      }
      auto observation = toolbox_.use(call, max_tokens, mishap);
      if (observation.finish) {
        return Parting{.ending = observation.finish->ending,
                       .words = std::move(observation.finish->summary),
                       .cause = "you asked to continue in a fresh context",
                       .children = std::move(observation.children)};
      }
      mishap = mishap || observation.refused || observation.failed;
      ruts_.record(call, observation);
      trail_.add(action, observation.text);
      context_->show(call, observation, max_tokens);
    }
    return std::nullopt;
  }

  std::string delegate(const std::string& prompt) {
    Agent subagent(workshop_,
                   {.brief = prompt,
                    .file = task_.file,
                    .research = task_.research,
                    .iteration = task_.iteration,
                    .protect = task_.protect,
                    .lessons = task_.lessons,
                    .asks = task_.asks},
                   depth_ + 1);
    const auto parting = subagent.work();
    if (parting.ending == Ending::claimed) return parting.words;
    return "The subagent stopped before its job was done.\n" +
           (trimmed(parting.words).empty() ? subagent.trail().text("") : parting.words);
  }

  void log(LogKind kind, std::string_view text) {
    desk_.log(kind, depth_ == 0 ? std::string(text) : fmt::format("({}) {}", purpose_, text));
  }

  Workshop& workshop_;
  LeaseDesk& desk_;
  TaskOrder task_;
  unsigned depth_;
  std::string purpose_;
  Toolbox toolbox_;
  RutDetector ruts_;
  Trail trail_;
  std::unique_ptr<WorkingContext> context_;
  std::string summary_;     // The last one that the model wrote.
  std::string plain_text_;  // Of the last reply, if that could be an answer.
  unsigned silent_replies_ = 0;
  std::uint32_t heard_ = 0;  // The number of the last nudge that it was shown.
};

// With no note, the model's last words are the best account of where it got to. A task that has
// split must learn so in any case, or it would split again.
std::string notes_after(const Agent& agent, const Parting& parting) {
  auto notes = agent.notes();
  const auto words = trimmed(parting.words);
  const bool tells_more = !agent.wrote_notes() || !parting.children.empty();
  const bool goes_on = parting.ending == Ending::unclaimed || parting.ending == Ending::interrupted;
  if (!goes_on || !tells_more || notes.ends_with(words)) return notes;
  return excerpt(trimmed(fmt::format("{}\n{}", notes, words)), limits::notes_bytes);
}

Attempt attempt_of(const Agent& agent, const TaskOrder& task, Parting parting) {
  Attempt attempt{.ending = parting.ending,
                  .summary = excerpt(parting.words, limits::summary_bytes),
                  .notes = notes_after(agent, parting),
                  .children = std::move(parting.children),
                  .hindsight = agent.hindsight()};
  const bool claimed = parting.ending == Ending::claimed;
  if (claimed && task.asks) attempt.answer = excerpt(parting.words, limits::answer_bytes);
  if (claimed || parting.lost_its_way) attempt.hindsight.trail = agent.trail().text(parting.words);
  if (parting.ending == Ending::unclaimed && attempt.children.empty()) {
    attempt.failure =
        fmt::format("The last iteration ended before the task was done: {}.", parting.cause);
  }
  return attempt;
}

}  // namespace

Attempt run_builtin_agent(const Assignment& assignment, const Model& model,
                          const ModelAccess& access) {
  Workshop workshop{assignment, model, access};
  Agent agent(workshop, assignment.task, 0);
  Attempt attempt;
  try {
    workshop.servers.emplace(assignment);
    agent.learn_from_failure();
    attempt = attempt_of(agent, assignment.task, agent.work());
  } catch (...) {
    attempt = {.ending = Ending::interrupted,
               .notes = agent.notes(),
               .trouble = current_trouble(access.secrets),
               .hindsight = agent.hindsight()};
  }
  attempt.lessons = std::move(workshop.lessons);
  return attempt;
}

}  // namespace afresh
