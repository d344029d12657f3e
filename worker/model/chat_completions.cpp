#include "worker/model/chat_completions.h"

#include <fmt/format.h>

#include <set>

#include "common/text/text.h"
#include "worker/model/chat_reply.h"
#include "worker/model/json_value.h"

namespace afresh {
namespace {

std::string tools_member(const std::vector<ToolSpec>& tools) {
  std::vector<std::string> objects;
  objects.reserve(tools.size());
  for (const auto& tool : tools) {
    objects.push_back(fmt::format(
        R"({{"type":"function","function":{{"name":{},"description":{},"parameters":{}}}}})",
        json_quoted(tool.name), json_quoted(tool.description),
        JsonValue::parse(tool.parameters).dump()));
  }
  return tools.empty() ? "" : fmt::format(R"("tools":[{}],)", fmt::join(objects, ","));
}

// The body is one buffer with the messages last, so each is serialised once, and a request only
// adds the closing brackets.
class ChatCompletions final : public Protocol {
 public:
  ChatCompletions(Endpoint endpoint, Secrets secrets, std::string_view system,
                  const std::vector<ToolSpec>& tools)
      : endpoint_(std::move(endpoint)), secrets_(std::move(secrets)) {
    write(fmt::format(R"({{"model":{},"stream":true,"stream_options":{{"include_usage":true}},{})"
                      R"("messages":[{{"role":"system","content":{}}})",
                      json_quoted(endpoint_.model), tools_member(tools), quote(system)));
  }

  void add_user(std::string_view text) override {
    write(fmt::format(R"(,{{"role":"user","content":{}}})", quote(text)));
  }

  void add_result(const ToolCall& call, std::string_view text) override {
    write(fmt::format(R"(,{{"role":"tool","tool_call_id":{},"content":{}}})", quote(call.id),
                      quote(text)));
  }

  std::string_view written() const override { return std::string_view(body_).substr(0, written_); }

  HttpRequest begin_request(std::uint64_t max_output_tokens) override {
    reply_ = {};
    body_.resize(written_);
    body_ += fmt::format(R"(],"max_tokens":{}}})", max_output_tokens);
    HttpRequest request{endpoint_.base_url, {"Content-Type: application/json"}, body_};
    // Azure's older addresses end in a query.
    request.url.insert(std::min(request.url.find('?'), request.url.size()), "/chat/completions");
    if (!endpoint_.key.empty()) request.headers.push_back("Authorization: Bearer " + endpoint_.key);
    return request;
  }

  void read(std::string_view data) override { reply_.read(data); }

  const ReplyState& reply_state() const override { return reply_.state(); }

  ModelReply accept_reply() override {
    ModelReply reply{.text = secrets_.masked(reply_.text()), .cut_short = reply_.cut_short()};
    std::vector<std::string> calls;
    for (const auto& whole : reply_.whole_calls()) {
      reply.calls.push_back(completed(whole.call));
      calls.push_back(call_object(reply.calls.back(), whole.extra_content));
    }
    // Several servers refuse a message that holds nothing at all.
    const bool empty = calls.empty() && trimmed(reply.text).empty();
    write(R"(,{"role":"assistant","content":)" + quote(empty ? "(no reply)" : reply.text));
    if (const auto& reasoning = reply_.reasoning_content()) {
      write(R"(,"reasoning_content":)" + quote(*reasoning));
    }
    write(echoed("reasoning_details", reply_.reasoning_details()));
    if (!calls.empty()) write(fmt::format(R"(,"tool_calls":[{}])", fmt::join(calls, ",")));
    write("}");
    return reply;
  }

 private:
  void write(std::string_view json) {
    body_.resize(written_);
    written_ = body_.append(json).size();
  }

  std::string quote(std::string_view text) const { return json_quoted(secrets_.masked(text)); }

  std::string echoed(std::string_view name, const std::string& json) const {
    return json.empty() ? "" : fmt::format(R"(,"{}":{})", name, secrets_.masked(json));
  }

  ToolCall completed(const ToolCall& call) {
    auto id = secrets_.masked(call.id);
    // Nine letters and digits, which is all that Mistral's templates take.
    for (auto n = ids_.size(); id.empty() || !ids_.insert(id).second; ++n) {
      id = fmt::format("call{:05}", n);
    }
    return {id, call.name.empty() ? "unnamed" : secrets_.masked(call.name),
            trimmed(call.arguments).empty() ? "{}" : secrets_.masked(call.arguments)};
  }

  std::string call_object(const ToolCall& call, const std::string& extra_content) const {
    // Servers parse old arguments, and would refuse every later request over broken ones.
    const bool sound = JsonValue::parse(call.arguments).is_object();
    return fmt::format(R"({{"id":{},"type":"function","function":{{"name":{},"arguments":{}}}{}}})",
                       json_quoted(call.id), json_quoted(call.name),
                       json_quoted(sound ? call.arguments : "{}"),
                       echoed("extra_content", extra_content));
  }

  Endpoint endpoint_;
  Secrets secrets_;
  std::string body_;
  std::size_t written_ = 0;
  std::set<std::string> ids_;
  ChatReply reply_;
};

}  // namespace

std::unique_ptr<Protocol> chat_completions(Endpoint endpoint, Secrets secrets,
                                           std::string_view system,
                                           const std::vector<ToolSpec>& tools) {
  return std::make_unique<ChatCompletions>(std::move(endpoint), std::move(secrets), system, tools);
}

}  // namespace afresh
