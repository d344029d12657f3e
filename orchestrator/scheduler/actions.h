#pragma once
// The scheduler agent's tools, and its calls to them as values.

#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "schemas/work.h"

namespace afresh::actions {

// The call cannot be carried out. The text goes back to the model, and says what to change.
struct Mistake : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct NewTask {
  TaskId id{};
  std::string title{};
  std::string brief{};
  std::vector<TaskId> after{};
  std::string check{};
  bool research{};
};

struct AddTasks {
  std::vector<NewTask> tasks{};
};

struct AddEach {
  std::string glob{};
  std::string brief{};
  std::string check{};
  std::string exec{};
  std::vector<TaskId> after{};
};

struct AddCheck {
  std::string command{};
};

struct ShowTask {
  TaskId id{};
};

struct RetryTask {
  TaskId id{};
  std::string brief{};
};

struct DropTask {
  TaskId id{};
  std::string reason{};
};

struct Note {
  std::string text{};
};

struct Wait {};

struct Finish {
  bool done{};
  std::string summary{};
};

using Action =
    std::variant<AddTasks, AddEach, AddCheck, ShowTask, RetryTask, DropTask, Note, Wait, Finish>;

const std::vector<ToolSpec>& tools();

Action parse(const ToolCall& call);  // Throws Mistake.

}  // namespace afresh::actions
