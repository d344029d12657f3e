#pragma once
// The scheduler's calls, as a model would write them.

#include <fmt/format.h>

#include "schemas/work.h"

namespace afresh::simulation::calls {

struct Task {
  std::string id{};
  std::vector<std::string> after{};
  std::string check{};
  bool research{};
};

inline ToolCall add_tasks(const std::vector<Task>& tasks) {
  std::vector<std::string> objects;
  objects.reserve(tasks.size());
  for (const auto& task : tasks) {
    const auto* quote = task.after.empty() ? "" : "\"";
    objects.push_back(fmt::format(
        R"({{"id": "{0}", "brief": "do {0}", "after": [{1}{2}{1}], "check": "{3}", "research": {4}}})",
        task.id, quote, fmt::join(task.after, R"(", ")"), task.check, task.research));
  }
  return {"", "add_tasks", fmt::format(R"({{"tasks": [{}]}})", fmt::join(objects, ", "))};
}

inline ToolCall add_each(std::string_view glob, std::string_view check = "") {
  return {"", "add_each",
          fmt::format(R"({{"glob": "{}", "brief": "do {{file}}", "check": "{}"}})", glob, check)};
}

inline ToolCall add_check(std::string_view command) {
  return {"", "add_check", fmt::format(R"({{"command": "{}"}})", command)};
}

// show_task, retry_task or drop_task.
inline ToolCall on_task(const std::string& tool, std::string_view id) {
  return {"", tool, fmt::format(R"({{"id": "{}"}})", id)};
}

inline ToolCall note(std::string_view text) {
  return {"", "note", fmt::format(R"({{"text": "{}"}})", text)};
}

inline ToolCall wait() {
  return {"", "wait", "{}"};
}

inline ToolCall finish(std::string_view status = "done") {
  return {"", "finish", fmt::format(R"({{"status": "{}", "summary": "all over"}})", status)};
}

}  // namespace afresh::simulation::calls
