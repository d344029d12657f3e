#include "worker/ask/answer.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/brief_room.h"
#include "common/errors.h"
#include "common/text/text.h"
#include "prompts/ask_merge.h"
#include "prompts/ask_sample.h"
#include "worker/agent/agent.h"
#include "worker/agent/context.h"
#include "worker/agent/recorded_context.h"
#include "worker/ask/vote.h"
#include "worker/memory/project_memory.h"
#include "worker/memory/project_tree.h"
#include "worker/trouble.h"

namespace afresh {
namespace {

// Samples must be free to reason in different ways, or their vote says nothing.
constexpr double sample_temperature = 0.7;
constexpr std::size_t most_files_quoted = 50;
constexpr std::size_t least_quote_tokens = 40;

// With no tools, this is all that a sample can see of what it is asked about.
std::string quoted_files(const Assignment& assignment, const Secrets& secrets, std::size_t tokens) {
  const auto& task = assignment.task;
  if (task.file.empty()) return {};
  auto items = task.more_files;
  items.insert(items.begin(), task.file);
  const auto tree = tree_of_clone(assignment.shell.directory());
  std::vector<std::string> files;
  for (const auto& item : items) {
    const auto path = tree->resolve(item);
    if (!path) continue;
    for (auto& file : tree->files_below(*path, most_files_quoted - files.size())) {
      files.push_back(std::move(file));
    }
  }
  std::string text;
  auto waiting = files.size();
  for (const auto& file : files) {
    const auto share = tokens / waiting--;
    // Masked first, or a cut could leave half a key.
    const auto bytes = secrets.masked(tree->bytes(file, limits::mib));
    if (share < least_quote_tokens || bytes.find('\0') != std::string::npos) continue;
    const auto quote = excerpt_tokens(fmt::format("# The file {}\n{}\n\n", file, bytes), share);
    tokens -= estimate_tokens(quote);
    text += quote;
  }
  return text;
}

Attempt answered(std::string_view answer) {
  return {.ending = Ending::claimed,
          .summary = excerpt(answer, limits::summary_bytes),
          .answer = excerpt(answer, limits::answer_bytes)};
}

class Asker {
 public:
  Asker(const Assignment& assignment, const Model& model, const ModelAccess& access)
      : assignment_(assignment),
        task_(assignment.task),
        model_(model),
        access_(access),
        samples_(std::max(assignment.settings.ask.samples, 1U)) {}

  Attempt answer() {
    if (task_.merges) return merge();
    const auto strategy = assignment_.settings.ask.strategy;
    if (strategy == AskStrategy::cot_sc) return accept(vote());
    // In a later iteration the vote has failed already.
    if (strategy == AskStrategy::cot_then_react && task_.iteration <= 1) {
      const auto majority = vote();
      if (2 * majority.votes >= samples_) return accept(majority);
      think_aloud("Fewer than half of the samples agree, so the agent looks for itself.");
    }
    auto attempt = run_builtin_agent(assignment_, model_, access_);
    if (attempt.ending == Ending::claimed && trimmed(attempt.answer).empty()) {
      attempt.ending = Ending::unclaimed;
      attempt.failure = "You finished with no answer. Put it in the summary of finish.";
    }
    if (strategy != AskStrategy::react_then_cot || attempt.ending != Ending::unclaimed) {
      return attempt;
    }
    think_aloud("The agent found no answer within its limits, so samples will vote on one.");
    task_.notes = attempt.notes;
    return accept(vote());
  }

  [[nodiscard]] Attempt unanswered(Ending ending, std::string failure = {},
                                   std::optional<Trouble> trouble = {}) const {
    return {.ending = ending,
            .notes = task_.notes,
            .failure = std::move(failure),
            .trouble = std::move(trouble)};
  }

 private:
  Attempt merge() {
    require_brief_fits(task_.brief, model_);
    std::vector<ContextPart> parts{{ContextLayer::task, "answers", task_.brief}};
    const bool again = !task_.failure.empty();
    if (again)
      parts.push_back({ContextLayer::task, "failure", "\n\n" + headline(task_.failure, 200)});
    show(prompts::ask_merge, parts);
    const auto reply = request("merge", prompts::ask_merge, parts, {.last = true});
    if (reply.refused)
      return unanswered(Ending::unclaimed, "The model refused to merge the answers.");
    const auto text = std::string(trimmed(reply.text));
    if (text.empty()) return unanswered(Ending::unclaimed, "Your last reply was empty.");
    if (!reply.cut_short) return answered(text);
    if (again) return answered(text + "\n\n[The model's reply was cut off here.]");
    return unanswered(Ending::unclaimed, "Your last reply was cut off. Use half as many words.");
  }

  Majority vote() {
    require_brief_fits(task_.brief, model_);
    const auto spare = brief_room(model_) - estimate_tokens(task_.brief);
    ProjectMemory memory(assignment_.shell.directory(), std::min(memory_budget(model_), spare / 4));
    auto rules = memory.opening(task_);
    if (!rules.empty()) rules += "\n\n";
    const auto files = quoted_files(assignment_, access_.secrets, spare / 2);
    std::vector<ContextPart> parts{
        {ContextLayer::project, "instructions", rules},
        {ContextLayer::task, "files", files},
        {ContextLayer::task, "question", describe_task(task_, "", spare / 4)}};
    std::erase_if(parts, [](const ContextPart& part) { return part.text.empty(); });
    show(prompts::ask_sample, parts);

    std::vector<std::string> conclusions;
    for (std::uint32_t n = 1; n <= samples_; ++n) {
      const auto reply = request(fmt::format("sample {}", n), prompts::ask_sample, parts,
                                 {.temperature = sample_temperature});
      if (reply.refused) {
        assignment_.desk.log(LogKind::warning, fmt::format("the model refused sample {}", n));
      } else if (!reply.cut_short) {
        conclusions.push_back(conclusion_of(reply.text));
      }
    }
    auto majority = majority_of(conclusions);
    think_aloud(fmt::format("{} of {} samples: {}", majority.votes, samples_, majority.answer));
    return majority;
  }

  Attempt accept(const Majority& majority) {
    if (majority.votes == 0) {
      return unanswered(Ending::unclaimed, "No sample came to an answer. Reason more briefly.");
    }
    if (2 * majority.votes < samples_) {
      assignment_.desk.log(LogKind::warning, fmt::format("only {} of {} samples gave this answer",
                                                         majority.votes, samples_));
    }
    return answered(majority.answer);
  }

  ModelReply request(std::string purpose, std::string_view system,
                     const std::vector<ContextPart>& parts, const Turn& turn) {
    RecordedContext context(model_, access_, assignment_.desk,
                            {std::move(purpose), task_.iteration, std::string(system)});
    context.add_user(parts);
    auto reply = context.next(turn);
    think_aloud(trimmed(reply.text));
    return reply;
  }

  void show(std::string_view system, const std::vector<ContextPart>& parts) {
    assignment_.desk.log(LogKind::prompt, system);
    assignment_.desk.log(LogKind::prompt, joined_text(parts));
  }

  void think_aloud(std::string_view text) {
    if (!text.empty()) assignment_.desk.log(LogKind::thought, text);
  }

  const Assignment& assignment_;
  TaskOrder task_;  // With the notes of this iteration's agent, once it has run.
  const Model& model_;
  const ModelAccess& access_;
  std::uint32_t samples_;
};

}  // namespace

Attempt answer_question(const Assignment& assignment, const Model& model,
                        const ModelAccess& access) {
  Asker asker(assignment, model, access);
  try {
    return asker.answer();
  } catch (const ContextFull& full) {
    return asker.unanswered(Ending::unclaimed, fmt::format("No answer came: {}.", full.what()));
  } catch (...) {
    return asker.unanswered(Ending::interrupted, {}, current_trouble(access.secrets));
  }
}

}  // namespace afresh
