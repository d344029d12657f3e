#pragma once
// The agent's tools, and a model's call of one in checked form.

#include <string>
#include <variant>
#include <vector>

#include "schemas/models.h"
#include "schemas/work.h"
#include "worker/agent/file_tools.h"

namespace afresh {

namespace action {

struct Bash {
  std::string command{};
  Duration timeout{};  // 0: as long as is allowed.
};

struct Read {
  std::string path{};
  LineRange lines{};
};

struct Edit {
  std::string path{};
  std::string old_text{};
  std::string new_text{};
};

struct Write {
  std::string path{};
  std::string content{};
};

struct Note {
  std::string text{};
};

struct Remember {
  std::string lesson{};
};

struct Delegate {
  std::string prompt{};
};

struct Split {
  std::vector<ChildTask> children{};  // Well formed, but not yet held against any limit.
};

struct Finish {
  Ending ending{};
  std::string summary{};
};

}  // namespace action

using Action = std::variant<action::Bash, action::Read, action::Edit, action::Write, action::Note,
                            action::Remember, action::Delegate, action::Split, action::Finish>;

// All of them, whether a context offers them or not.
std::vector<ToolSpec> agent_tools();

// The call names one of those tools. Throws ToolRefusal for arguments that are broken or of the
// wrong type.
Action action_of(const ToolCall& call);

// For the transcript: a line such as `Bash(make test)`, and perhaps more lines of detail.
std::string describe_call(const ToolCall& call);

}  // namespace afresh
