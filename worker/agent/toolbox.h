#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "worker/agent/action.h"
#include "worker/agent/file_tools.h"
#include "worker/agent/output_files.h"
#include "worker/attempt.h"
#include "worker/mcp/servers.h"
#include "worker/model/model.h"

namespace afresh {

// What the agent of one iteration shares with all its subagents.
struct Workshop {
  const Assignment& assignment;
  const Model& model;
  const ModelAccess& access;
  OutputFiles outputs{assignment.shell.scratch()};
  std::size_t ceiling{};  // Below the model's own, once its real window has shown itself smaller.
  std::vector<std::string> lessons{};  // The new ones.
  unsigned subagents{};                // Started so far.
  std::optional<McpServers> servers{};
};

struct Observation {
  std::string text{};                           // Printable, with keys masked.
  std::size_t shown_bytes = std::string::npos;  // Of a longer text, a context gets an excerpt.
  std::vector<Image> images{};
  bool refused{};
  bool failed{};  // It was carried out, and says that it came to nothing.
  bool may_have_changed_files{};
  bool waited{};    // The call slept on purpose, so the same result again is no sign of a rut.
  bool maskable{};  // It can be had again, so it may leave the context when it is old.
  // What the call touched, for the project's rules that go with a path.
  std::string path{};
  std::string command{};
  std::optional<action::Finish> finish{};
  std::vector<ChildTask> children{};  // With `finish`.
};

// Carries out the tool calls of one agent or subagent.
class Toolbox {
 public:
  // Runs a subagent to its end, and returns its whole report.
  using RunSubagent = std::function<std::string(const std::string& prompt)>;

  // `depth` is 0 for the iteration's own agent.
  Toolbox(Workshop& workshop, const TaskOrder& task, unsigned depth, RunSubagent run_subagent);

  // Adds what fits of the servers' tools.
  void add_server_tools(const McpServers& servers);

  // Those that this agent may use.
  [[nodiscard]] const std::vector<ToolSpec>& tools() const { return tools_; }

  // For the system prompt.
  [[nodiscard]] const std::string& server_notes() const { return server_notes_; }

  // `max_tokens` is what `read` aims for; other results may be longer. `after_mishap` says that an
  // earlier part of the same reply came to nothing, which a claim cannot have taken into account.
  Observation use(const ToolCall& call, std::size_t max_tokens, bool after_mishap);

  // What `note` was last given.
  [[nodiscard]] const std::optional<std::string>& new_notes() const { return new_notes_; }

 private:
  // Empty for a tool that is offered.
  [[nodiscard]] std::string why_withheld(std::string_view tool) const;
  void require_offered(const std::string& tool) const;

  Observation use_server(McpServers& servers, const ToolCall& call, std::size_t max_tokens);
  Observation bash(const action::Bash& bash);
  [[nodiscard]] Observation read(const action::Read& read, std::size_t max_tokens) const;
  Observation note(const action::Note& note);
  Observation remember(const action::Remember& remember);
  Observation delegate(const action::Delegate& delegate);
  [[nodiscard]] Observation split(const action::Split& split) const;
  [[nodiscard]] Observation finish(action::Finish finish, bool after_mishap) const;
  void require_room_for(std::string_view what, std::string_view brief) const;

  Workshop& workshop_;
  const TaskOrder& task_;
  unsigned depth_;
  RunSubagent run_subagent_;
  FileTools files_;
  std::vector<ToolSpec> tools_;
  std::string server_notes_;
  std::optional<std::string> new_notes_;
};

}  // namespace afresh
