#pragma once

#include <optional>
#include <string>

#include "worker/agent/action.h"
#include "worker/agent/file_tools.h"
#include "worker/attempt.h"

namespace afresh {

struct Observation {
  std::string text{};  // Printable, with keys masked.
  bool refused{};
  bool may_have_changed_files{};
  bool waited{};  // The call slept on purpose, so the same result again is no sign of a rut.
  std::optional<action::Finish> finish{};
};

// Carries out the tool calls of one iteration.
class Toolbox {
 public:
  Toolbox(const Assignment& assignment, const Secrets& secrets);

  // `max_tokens` is what `read` aims for; other results may be longer. `after_mishap` says that an
  // earlier part of the same reply came to nothing, which a claim cannot have taken into account.
  Observation use(const ToolCall& call, std::size_t max_tokens, bool after_mishap);

  // What `note` was last given.
  [[nodiscard]] const std::optional<std::string>& new_notes() const { return new_notes_; }

 private:
  Observation bash(const action::Bash& bash);
  Observation note(const action::Note& note);
  [[nodiscard]] Observation finish(action::Finish finish, bool after_mishap) const;

  const Assignment& assignment_;
  const Secrets& secrets_;
  std::optional<std::string> new_notes_;
};

}  // namespace afresh
