#include "worker/agent/toolbox.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/limits.h"
#include "common/overloaded.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "worker/agent/refusal.h"

namespace afresh {

Toolbox::Toolbox(const Assignment& assignment, const Secrets& secrets)
    : assignment_(assignment), secrets_(secrets) {}

Observation Toolbox::use(const ToolCall& call, std::size_t max_tokens, bool after_mishap) {
  const FileTools files(assignment_.shell.directory(), secrets_);
  const Overloaded carry_out{[&](const action::Bash& command) { return bash(command); },
                             [&](const action::Read& read) {
                               return Observation{files.read(read.path, read.lines, max_tokens)};
                             },
                             [&](const action::Edit& edit) {
                               return Observation{
                                   .text = files.edit(edit.path, edit.old_text, edit.new_text),
                                   .may_have_changed_files = true};
                             },
                             [&](const action::Write& write) {
                               return Observation{.text = files.write(write.path, write.content),
                                                  .may_have_changed_files = true};
                             },
                             [&](const action::Note& notes) { return note(notes); },
                             [&](const action::Finish& end) { return finish(end, after_mishap); }};

  Observation observation;
  try {
    observation = std::visit(carry_out, action_of(call));
  } catch (const Refusal& refusal) {
    observation = {.text = fmt::format("Error: {}", refusal.what()), .refused = true};
  }
  observation.text = printable(secrets_.masked(observation.text));
  return observation;
}

Observation Toolbox::bash(const action::Bash& bash) {
  const auto longest = assignment_.settings.limits.command_timeout;
  const auto timeout = bash.timeout > Duration::zero() ? std::min(bash.timeout, longest) : longest;
  // A model that types {file}, as in a Python f-string, means those very characters.
  const bool literal = bash.command.find("{file}") != std::string::npos;
  const auto finished =
      assignment_.shell.run({bash.command, literal ? "" : assignment_.task.file}, timeout);

  auto text = finished.output;
  if (!finished.succeeded() && !text.empty() && !text.ends_with('\n')) text += '\n';
  if (finished.timed_out) {
    text += fmt::format("[timed out after {}]", format_duration(timeout));
  } else if (finished.exit_code != 0) {
    text += fmt::format("[exit code {}]", finished.exit_code);
  } else if (trimmed(text).empty()) {
    text = "[exit code 0, no output]";
  }
  return {.text = text,
          .may_have_changed_files = true,
          .waited = bash.command.find("sleep ") != std::string::npos};
}

Observation Toolbox::note(const action::Note& note) {
  new_notes_ = excerpt(note.text, limits::notes_bytes);
  if (note.text.size() <= limits::notes_bytes) return {"Saved."};
  return {fmt::format("Saved, but the middle was cut. Notes hold {} bytes.", limits::notes_bytes)};
}

Observation Toolbox::finish(action::Finish finish, bool after_mishap) const {
  if (finish.ending == Ending::claimed && after_mishap) {
    throw Refusal("Not finished, as another call in this reply failed. See to that, then finish.");
  }
  if (finish.ending == Ending::claimed && assignment_.task.research &&
      trimmed(finish.summary).empty()) {
    throw Refusal("Put your answer in `summary`.");
  }
  return {.text = "Finished.", .finish = std::move(finish)};
}

}  // namespace afresh
