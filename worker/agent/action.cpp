#include "worker/agent/action.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "common/limits.h"
#include "common/text/text.h"
#include "prompts/agent_tools.h"
#include "worker/agent/refusal.h"
#include "worker/model/json_value.h"

namespace afresh {
namespace {

constexpr std::size_t subject_bytes = 120;

class Arguments {
 public:
  explicit Arguments(const ToolCall& call)
      : tool_(call.name), values_(JsonValue::parse(call.arguments)) {}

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

 private:
  JsonValue value(const std::string& name) const {
    if (!values_.is_object()) {
      throw Refusal(fmt::format(
          "The arguments of {} were not a valid JSON object. Call it again, and escape quotes and "
          "newlines in strings.",
          tool_));
    }
    return values_[name];
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view type) const {
    throw Refusal(fmt::format("{} needs `{}` to be {}.", tool_, name, type));
  }

  std::string tool_;
  JsonValue values_;
};

action::Bash bash_of(const Arguments& arguments) {
  auto command = arguments.text("command");
  if (trimmed(command).empty() || command.find('\0') != std::string::npos) {
    throw Refusal("`command` is empty or holds a NUL.");
  }
  if (command.size() > limits::command_bytes) {
    throw Refusal("The command is too long. Put long text in a file with write.");
  }
  const std::chrono::duration<double> timeout(arguments.optional_number("timeout_s"));
  return {std::move(command), std::chrono::ceil<Duration>(timeout)};
}

action::Finish finish_of(const Arguments& arguments) {
  const auto status = arguments.text("status");
  const auto summary = arguments.optional_text("summary");
  if (status == "done") return {Ending::claimed, summary};
  if (status == "continue") return {Ending::unclaimed, summary};
  if (status == "blocked") return {Ending::blocked, summary};
  throw Refusal("`status` must be done, continue or blocked.");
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
  const Arguments arguments(call);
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
  if (call.name == "finish") return finish_of(arguments);

  std::vector<std::string> names;
  for (const auto& tool : agent_tools()) names.push_back(tool.name);
  throw Refusal(fmt::format("There is no tool named {}. The tools are {}.", headline(call.name, 64),
                            fmt::join(names, ", ")));
}

std::string describe_call(const ToolCall& call) {
  const auto arguments = JsonValue::parse(call.arguments);
  std::string subject;
  std::string detail = arguments.is_object() ? "" : "\n" + call.arguments;
  for (const auto& [name, value] : arguments.members()) {
    const auto text = value.is_text() ? value.text() : value.dump();
    const bool is_subject =
        name == "command" || name == "path" || name == "text" || name == "status";
    if (is_subject) subject = headline(text, subject_bytes);
    if (!is_subject || subject != text) detail += fmt::format("\n{}: {}", name, text);
  }
  auto tool = headline(call.name, 64);
  tool[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(tool[0])));
  return fmt::format("{}({}){}", tool, subject, detail);
}

}  // namespace afresh
