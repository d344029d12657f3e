#include <fmt/format.h>

#include <chrono>

#include "common/rpc/rpc_peer.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "worker/mcp/transport.h"

namespace afresh {
namespace {

// Many servers print a banner or a stray line, which does no harm. The bound is for one call.
constexpr std::size_t most_junk_lines = 1000;
constexpr std::size_t quoted_bytes = 1000;

std::unique_ptr<Duplex> start(const McpServer& server, Shell& shell) {
  auto script = shell_quoted(server.command);
  for (const auto& argument : server.args) script += " " + shell_quoted(argument);
  Environment variables;
  for (const auto& [name, value] : server.env) {
    shell.secrets().hide_if_secret(name, value);
    variables[name] = value;
  }
  return shell.start({script}, Shell::Role::command, variables, {.line_bytes = mcp_message_bytes});
}

class StdioTransport final : public McpTransport {
 public:
  StdioTransport(const McpServer& server, Shell& shell)
      : shell_(shell),
        child_(start(server, shell)),
        peer_(*child_, {.request = answer_mcp_server,
                        .junk = [this](std::string_view line) { skip_junk(line); }}) {}

  JsonValue call(const McpRequest& request, Duration timeout) override {
    junk_lines_ = 0;
    try {
      const auto deadline = std::chrono::steady_clock::now() + timeout;
      if (auto result = peer_.call(request.method, request.params, deadline, shell_.stop())) {
        return *result;
      }
      fail("gave no answer in " + format_duration(timeout));
    } catch (const ChannelBroken& broken) {
      fail(broken.what());
    }
  }

  void notify(const McpRequest& notification, Duration /*timeout*/) override {
    try {
      peer_.notify(notification.method, notification.params);
    } catch (const ChannelBroken& broken) {
      fail(broken.what());
    }
  }

 private:
  void skip_junk(std::string_view line) {
    if (junk_lines_++ == 0) first_junk_ = headline(shell_.secrets().masked(line), 200);
    if (junk_lines_ > most_junk_lines) throw ChannelBroken("keeps printing what is not MCP");
  }

  [[noreturn]] void fail(std::string what) const {
    if (!first_junk_.empty()) what += ".\nOn stdout it printed: " + first_junk_;
    const auto errors = shell_.secrets().masked_piece(child_->errors());
    if (!trimmed(errors).empty()) {
      what += ".\nOn stderr it printed: " + excerpt(trimmed(errors), quoted_bytes);
    }
    throw McpFailure(what);
  }

  Shell& shell_;
  std::unique_ptr<Duplex> child_;
  RpcPeer peer_;
  std::size_t junk_lines_ = 0;
  std::string first_junk_;
};

}  // namespace

std::unique_ptr<McpTransport> stdio_transport(const McpServer& server, Shell& shell) {
  return std::make_unique<StdioTransport>(server, shell);
}

}  // namespace afresh
