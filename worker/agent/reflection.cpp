#include "worker/agent/reflection.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/limits.h"
#include "common/spend.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "prompts/agent_reflection.h"
#include "worker/agent/context.h"
#include "worker/agent/recorded_context.h"

namespace afresh {
namespace {

constexpr std::size_t most_lines = 12;
constexpr std::size_t action_bytes = 100;
constexpr std::size_t result_bytes = 80;
constexpr std::size_t last_words_bytes = 600;
constexpr std::size_t most_request_tokens = 6000;
constexpr std::size_t tokens_around_message = 64;

}  // namespace

// The last line is where a command says how it went.
void Trail::add(std::string_view action, std::string_view result) {
  lines_.push_back(fmt::format("{} -> {}\n", headline(action, action_bytes),
                               headline(last_filled_line(result), result_bytes)));
  if (lines_.size() <= most_lines) return;
  lines_.pop_front();
  ++left_out_;
}

std::string Trail::text(std::string_view last_words) const {
  std::string text = lines_.empty() ? "It took no action.\n" : "";
  if (left_out_ > 0) text = fmt::format("After {}:\n", counted(left_out_, "earlier action"));
  for (const auto& line : lines_) text += line;
  if (trimmed(last_words).empty()) return text;
  return text + "It then said: " + excerpt(trimmed(last_words), last_words_bytes);
}

std::string reflect(const Assignment& assignment, const Model& model, const ModelAccess& access) {
  const auto& task = assignment.task;
  if (task.hindsight.trail.empty() || task.failure.empty()) return task.hindsight.reflection;
  RecordedContext context(model, access, assignment.desk,
                          {"reflection", task.iteration, std::string(prompts::agent_reflection)});
  const auto room = less(std::min(context.room(), most_request_tokens), tokens_around_message);
  context.add_user(failure_parts(task, assignment.diffstat, room));
  try {
    const auto reply = context.next({.last = true});
    auto reflection = excerpt(trimmed(reply.text), limits::reflection_bytes);
    if (reflection.empty() || reply.refused) return task.hindsight.reflection;
    assignment.desk.log(LogKind::thought, "Reflection: " + reflection);
    return reflection;
  } catch (const ContextFull&) {
    // The work can do without.
    return task.hindsight.reflection;
  }
}

}  // namespace afresh
