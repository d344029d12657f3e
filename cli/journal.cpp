#include "cli/journal.h"

#include <fmt/format.h>

#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

// As an indented code block, in which nothing is markup.
std::string quoted(std::string_view label, std::string_view text, std::string_view indent) {
  if (trimmed(text).empty()) return {};
  const auto margin = fmt::format("\n{}    ", indent);
  return fmt::format("\n{}{}:\n{}{}\n", indent, label, margin,
                     replace_all(printable(trimmed(text)), "\n", margin));
}

}  // namespace

std::string journal_of(const RunStatus& status) {
  auto text = fmt::format("# Run {}: {}\n", status.run.text, name_of(status.state));
  text += quoted("Goal", status.spec.prompt, "") + quoted("Codemod", status.spec.exec, "") +
          quoted("Outcome", status.reason, "");
  for (const auto& check : status.checks) {
    text += quoted(check.state == CheckState::green ? "Passes" : "Fails", check.command, "");
  }
  text += "\n## Tasks\n";
  for (const auto& task : status.tasks) {
    const bool done = task.state == TaskState::done;
    text += fmt::format("\n- [{}] `{}`: {}, {}\n", done ? 'x' : ' ', task.id.text,
                        name_of(task.state), counted(task.iterations, "iteration"));
    text += quoted("Title", task.title, "  ") + quoted("Summary", task.summary, "  ");
    if (!done) text += quoted("Notes", task.notes, "  ") + quoted("Failure", task.failure, "  ");
  }
  return text;
}

}  // namespace afresh
