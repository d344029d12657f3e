#include "worker/agent/action.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include "common/limits.h"
#include "common/text/file_placeholder.h"
#include "common/text/json_value.h"
#include "common/text/text.h"
#include "prompts/agent_tools.h"
#include "worker/agent/tool_refusal.h"

namespace afresh {
namespace {

constexpr std::size_t subject_bytes = 120;
constexpr auto subjects = std::to_array<std::string_view>(
    {"command", "path", "text", "lesson", "prompt", "status", "name", "query"});
// A child's whole id starts with those of the tasks above it.
constexpr std::size_t child_id_bytes = 24;

class Arguments {
 public:
  Arguments(std::string tool, JsonValue values)
      : tool_(std::move(tool)), values_(std::move(values)) {}

  std::string text(const std::string& name) const {
    if (!value(name).is_text()) refuse(name, "a string");
    return value(name).text();
  }

  std::string optional_text(const std::string& name) const {
    return value(name).present() ? text(name) : "";
  }

  // 0 if it was left out.
  double optional_number(const std::string& name) const {
    if (!value(name).present()) return 0;
    const auto number = value(name).number().value_or(-1);
    if (number < 0) refuse(name, "a positive number");
    return std::min(number, 1e9);
  }

  // Empty if it was left out.
  std::vector<JsonValue> optional_list(const std::string& name) const {
    if (value(name).present() && !value(name).dump().starts_with('[')) refuse(name, "a list");
    return value(name).items();
  }

 private:
  JsonValue value(const std::string& name) const {
    if (!values_.is_object()) {
      throw ToolRefusal(fmt::format(
          "The arguments of {} were not a valid JSON object. Call it again, and escape quotes and "
          "newlines in strings.",
          tool_));
    }
    return values_[name];
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view type) const {
    throw ToolRefusal(fmt::format("{} needs `{}` to be {}.", tool_, name, type));
  }

  std::string tool_;
  JsonValue values_;
};

action::Bash bash_of(const Arguments& arguments) {
  auto command = arguments.text("command");
  if (trimmed(command).empty() || command.find('\0') != std::string::npos) {
    throw ToolRefusal("`command` is empty or holds a NUL.");
  }
  if (command.size() > limits::command_bytes) {
    throw ToolRefusal(fmt::format("The command is over {} KiB. Put long text in a file with write.",
                                  limits::command_bytes / limits::kib));
  }
  const std::chrono::duration<double> timeout(arguments.optional_number("timeout_s"));
  return {std::move(command), std::chrono::ceil<Duration>(timeout)};
}

ChildTask child_of(const JsonValue& given, const std::vector<ChildTask>& earlier) {
  if (!given.is_object()) throw ToolRefusal("Each of `tasks` must be an object.");
  const Arguments fields("Each of `tasks`", given);
  ChildTask child{.id = {fields.text("id")},
                  .title = headline(fields.optional_text("title"), limits::title_bytes),
                  .brief = fields.text("brief"),
                  .check = fields.optional_text("check")};
  const auto id = headline(child.id.text, 64);
  const auto is_earlier = [&](const TaskId& other) {
    return std::ranges::find(earlier, other, &ChildTask::id) != earlier.end();
  };
  if (!child.id.valid() || id.size() > child_id_bytes || is_earlier(child.id)) {
    throw ToolRefusal(fmt::format(
        "The id '{}' will not do. Give each task its own, of up to {} letters, digits, - and _.",
        id, child_id_bytes));
  }
  if (trimmed(child.brief).empty()) throw ToolRefusal(fmt::format("{} has an empty brief.", id));
  if (child.check.size() > limits::command_bytes || child.check.find('\0') != std::string::npos ||
      names_file(child.check)) {
    throw ToolRefusal(fmt::format("The check of {} must be a short command without {{file}}.", id));
  }
  for (const auto& other : fields.optional_list("after")) {
    if (!is_earlier(child.after.emplace_back(TaskId{other.text()}))) {
      throw ToolRefusal(fmt::format("`after` of {} may name only tasks listed before it.", id));
    }
  }
  if (child.title.empty()) child.title = headline(child.brief, limits::title_bytes);
  return child;
}

action::Split split_of(const Arguments& arguments) {
  action::Split split;
  for (const auto& given : arguments.optional_list("tasks")) {
    split.children.push_back(child_of(given, split.children));
    if (split.children.size() > limits::children_per_split) break;  // Enough to be refused.
  }
  if (split.children.empty()) throw ToolRefusal("split needs `tasks`, a list of {id, brief}.");
  return split;
}

action::Finish finish_of(const Arguments& arguments) {
  const auto status = arguments.text("status");
  const auto summary = arguments.optional_text("summary");
  if (status == "done") return {Ending::claimed, summary};
  if (status == "continue") return {Ending::unclaimed, summary};
  if (status == "blocked") return {Ending::blocked, summary};
  throw ToolRefusal("`status` must be done, continue or blocked.");
}

}  // namespace

std::vector<ToolSpec> agent_tools() {
  std::vector<ToolSpec> tools;
  for (const auto& tool : JsonValue::parse(prompts::agent_tools).items()) {
    tools.push_back({tool["name"].text(), tool["description"].text(), tool["parameters"].dump()});
  }
  return tools;
}

Action action_of(const ToolCall& call) {
  const Arguments arguments(call.name, JsonValue::parse(call.arguments));
  if (call.name == "bash") return bash_of(arguments);
  if (call.name == "read") {
    const LineRange lines{static_cast<std::size_t>(arguments.optional_number("offset")),
                          static_cast<std::size_t>(arguments.optional_number("limit"))};
    return action::Read{arguments.text("path"), lines};
  }
  if (call.name == "edit") {
    return action::Edit{arguments.text("path"), arguments.text("old"), arguments.text("new")};
  }
  if (call.name == "write") return action::Write{arguments.text("path"), arguments.text("content")};
  if (call.name == "note") return action::Note{arguments.text("text")};
  if (call.name == "remember") return action::Remember{arguments.text("lesson")};
  if (call.name == "delegate") return action::Delegate{arguments.text("prompt")};
  if (call.name == "split") return split_of(arguments);
  return finish_of(arguments);
}

std::string describe_call(const ToolCall& call) {
  const auto arguments = JsonValue::parse(call.arguments);
  std::string subject;
  std::string detail = arguments.is_object() ? "" : "\n" + call.arguments;
  for (const auto& [name, value] : arguments.members()) {
    const auto text = value.is_text() ? value.text() : value.dump();
    const bool is_subject = std::ranges::count(subjects, name) > 0;
    if (is_subject) subject = headline(text, subject_bytes);
    if (!is_subject || subject != text) detail += fmt::format("\n{}: {}", name, text);
  }
  auto tool = headline(call.name, 64);
  if (tool.find('_') == std::string::npos) {
    tool[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(tool[0])));
  }
  return fmt::format("{}({}){}", tool, subject, detail);
}

}  // namespace afresh
