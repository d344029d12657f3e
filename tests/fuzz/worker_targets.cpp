// The parsers of worker/: what models, outside agents, servers and test runners say.

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "common/errors.h"
#include "common/gate/test_ids.h"
#include "common/lessons.h"
#include "common/text/text.h"
#include "orchestrator/web/http_server.h"
#include "tests/fuzz/target.h"
#include "worker/agent/action.h"
#include "worker/agent/text_edit.h"
#include "worker/agent/tool_refusal.h"
#include "worker/ask/vote.h"
#include "worker/junit/junit.h"
#include "worker/mcp/catalog.h"
#include "worker/mcp/mirrored_headers.h"
#include "worker/mcp/result.h"
#include "worker/memory/rule_text.h"
#include "worker/memory/rules.h"
#include "worker/model/event_stream.h"
#include "worker/model/model.h"
#include "worker/model/protocol.h"
#include "worker/model/provider_fault.h"
#include "worker/model/reset_time.h"
#include "worker/model/server_facts.h"
#include "worker/outside/acp/acp_updates.h"
#include "worker/outside/answer_text.h"
#include "worker/outside/formats/stream_reader.h"
#include "worker/outside/provider_complaint.h"
#include "worker/sandbox/named_paths.h"
#include "worker/workspace/shell.h"

namespace afresh::fuzz {
namespace {

constexpr auto npos = std::string::npos;
constexpr std::string_view key = "fake-key-0123456789";
// Far above any honest count or cost, and far below one that has wrapped around.
constexpr std::uint64_t absurd = 1ULL << 56U;

const Secrets& secrets() {
  static const Secrets all(Environment{{"AFRESH_API_KEY", std::string(key)}});
  return all;
}

bool is_sane(Duration wait) {
  return wait >= Duration::zero() && wait <= std::chrono::days(31);
}

void check_event_stream(const std::string& bytes) {
  const auto in_pieces_of = [&](std::size_t size) {
    EventStream stream;
    std::vector<std::string> events;
    for (std::size_t at = 0; at < bytes.size(); at += size)
      std::ranges::move(stream.feed(bytes.substr(at, size)), std::back_inserter(events));
    std::ranges::move(stream.finish(), std::back_inserter(events));
    events.push_back(stream.other_lines());
    return events;
  };
  require(in_pieces_of(1) == in_pieces_of(bytes.size()));
}

// Each line is the data of one event.
auto replies_in(const Protocol& protocol) {
  return [make = protocol.reader](const std::string& lines) {
    const auto reader = make();
    for (const auto& data : split(lines, '\n')) reader->read(data);
    const auto& state = reader->state();
    require(!state.usage || std::max(state.usage->input, state.usage->output) < absurd);
    if (!state.whole) return;
    for (const auto& part : reader->parts()) {
      require(is_utf8(part.text) && is_utf8(part.call.arguments));
      // These go into the next request as they are.
      for (const auto& json : {part.echo, part.sealed}) {
        require(json.empty() || JsonValue::parse(json).present() ||
                JsonValue::parse(R"({"a":0)" + json + "}").present());
      }
    }
  };
}

void check_provider_error(const std::string& body) {
  for (const int status : {200, 400, 429}) {
    const auto fault = classify_error(status, body, secrets());
    require(fault.message.find(key) == npos && is_utf8(fault.message));
    require(is_sane(fault.retry_after));
  }
}

// A model's server on loopback, which gives one page for every path.
class OnePageServer {
 public:
  OnePageServer() {
    server_.start({}, [this](const web::Call&) {
      const std::scoped_lock lock(mutex_);
      return page_;
    });
  }

  ServerFacts facts_from(const std::string& page) {
    {
      const std::scoped_lock lock(mutex_);
      page_ = page;
    }
    const auto access =
        access_from({{"AFRESH_API_KEY", server_.token()}}, server_.origin() + "/v1");
    return ask_server({.name = "compatible/m"}, access, {});
  }

 private:
  std::mutex mutex_;
  std::string page_;
  web::HttpServer server_{0};
};

void check_server_facts(const std::string& page) {
  static OnePageServer server;
  const auto facts = server.facts_from(page);
  const auto price = facts.price.value_or(Price{});
  for (const auto rate : {price.input, price.output, price.cache_read, price.cache_write})
    require(rate >= 0 && rate <= 1e6);
  const Model stated{.context_window = 1000, .context_ceiling = 400};
  const auto model = with_facts(stated, facts);
  require(model.context_ceiling < model.context_window && model.context_window <= 1000);
  require(facts.window < 200'000 || default_ceiling(facts.window) == 80'000);
}

// A variable's name, its value, and a text that may hold the value.
void check_secrets(const std::string& input) {
  const auto [name, value, text] = fields<3>(input);
  const Secrets some;
  some.hide_if_secret(name, value);
  for (const auto& secret : some.values()) {
    require(value.find(secret) != npos);
    // The mark that replaces a secret could complete one with a bracket.
    if (secret.find_first_of("[]") != npos) continue;
    require(some.masked(text + value).find(secret) == npos);
    require(some.masked_piece(text).find(secret) == npos);
  }
}

struct SoberListener final : TalkListener {
  void said(std::string_view /*text*/) override {}
  void called(std::string_view /*tool*/, std::string_view /*input*/) override {}
  void observed(std::string_view /*output*/) override {}
  void spent(const Spend& all) override {
    require(std::max({all.input_tokens, all.output_tokens, all.micro_usd}) < absurd);
  }
  void filled(std::uint64_t used, std::uint64_t window) override {
    require(std::max(used, window) < absurd);
  }
  [[nodiscard]] bool has_had_enough() const override { return false; }
};

void check_agent_stream(const std::string& lines) {
  OutsideAgent agent;
  agent.price = Price{3, 15};
  SoberListener listener;
  for (const auto make :
       {claude_reader, codex_reader, gemini_reader, opencode_reader, aider_reader}) {
    const auto reader = make(agent, listener);
    for (const auto& line : split(lines, '\n')) reader->read(line);
    reader->close();
    require(is_sane(reader->verdict().value_or(TalkEnd{}).retry_after));
  }
}

void check_acp(const std::string& lines) {
  SoberListener listener;
  AcpUpdates updates(listener, secrets());
  for (const auto& line : split(lines, '\n')) {
    const auto update = JsonValue::parse(line);
    updates.take(update);
    updates.take_usage(update["usage"]);
    if (!update.present()) updates.take_junk(line);
  }
  updates.flush();
  require(is_utf8(updates.last_message()));
}

void check_answer(const std::string& answer) {
  const bool claims = before_promise(answer, "DONE").has_value();
  require(!claims || trimmed(answer).ends_with("<promise>DONE</promise>"));
  require(!claims || (!blocker_in(answer) && !verdict_in(answer) && ends_with_tag(answer)));
  require(before_promise(answer + "\n<promise>DONE</promise>\r\n", "DONE").has_value());
  require(!before_promise(answer + "not yet <promise>DONE</promise>", "DONE"));
  require(lessons_in(answer, answer).empty() && actions_in(answer, answer).empty());
  for (const auto& lesson : lessons_in(answer, ""))
    require(lesson.size() <= lesson_bytes && is_harmless(lesson));
  for (const auto& call : actions_in(answer, "")) require(is_utf8(call.arguments));
  const auto conclusion = conclusion_of(answer);
  require(majority_of({conclusion, conclusion}).votes % 2 == 0);
}

void check_complaint(const std::string& text) {
  require(is_sane(wait_named_in(text)) && is_sane(end_for_error(text).retry_after));
  require(!find_provider_complaint({.output = text}, "\n" + text + "\n"));
}

void check_junit(const std::string& xml) {
  const auto report = unless<BadReport>([&] { return parse_junit("report.xml", xml); });
  if (!report) return;
  std::set<std::string> names;
  for (const auto& test : report->tests) {
    require(names.insert(test.name).second && is_harmless(test.name, "\t"));
    const auto id = test_id(*report, test);
    require(parts_of_test(id).report == "report.xml" && names_test(test_label(id), id));
    require(is_utf8(test.message));
  }
}

void check_rules(const std::string& bytes) {
  const RuleText rule(bytes);
  const RuleText saved(as_on_windows(bytes).value_or(bytes));
  require(rule.fields == saved.fields && rule.body == saved.body && is_utf8(rule.body));
  for (const auto& [name, lines] : rule.fields) {
    require(is_utf8(rule.field(name)));
    for (const auto& glob : rule.list(name)) static_cast<void>(rule_glob_matches(glob, "src/a.ts"));
  }
  for (const auto& path : imports_in(rule.body)) require(!path.empty());
}

// Links and files whose bytes the input gives. It notices a look outside the repository.
class SmallTree final : public ProjectTree {
 public:
  explicit SmallTree(const std::string& input) : texts_(fields<3>(input)) {}

  Kind kind(const std::string& path) override {
    const auto enclosed = "/" + path + "/";
    require(!path.starts_with('/') && enclosed.find("/../") == npos);
    require(enclosed.find("/.git/") == npos);
    if (path.empty() || path == "specs") return Kind::folder;
    if (path == "CLAUDE.md" || path == "specs/link") return Kind::link;
    return path == "AGENTS.md" || path == "specs/a.md" ? Kind::file : Kind::missing;
  }

  std::vector<std::string> names(const std::string& folder) override {
    if (folder.empty()) return {".git", "AGENTS.md", "CLAUDE.md", "specs"};
    if (folder == "specs") return {"a.md", "link"};
    return {};
  }

  std::string bytes(const std::string& path, std::size_t max_bytes) override {
    if (kind(path) == Kind::file) return texts_[2].substr(0, max_bytes);
    return texts_.at(path == "CLAUDE.md" ? 0 : 1).substr(0, max_bytes);
  }

 private:
  std::array<std::string, 3> texts_;
};

void check_imports(const std::string& input) {
  SmallTree tree(input);
  std::set<std::string> seen;
  const auto rules = with_imports(tree, rules_in(tree, ""), seen);
  require(!rules.empty() && rules.size() <= 2);
  for (const auto& rule : rules) require(tree.kind(rule.path) == ProjectTree::Kind::file);
  for (const auto& spec : specs_in(tree)) require(is_utf8(spec.about));
}

void check_edit(const std::string& input) {
  const auto texts = fields<3>(input);
  const auto& file = texts[2];
  const auto old_text = valid_utf8(texts[0]);
  const auto new_text = valid_utf8(texts[1]);
  const auto result = unless<ToolRefusal>([&] { return edited(file, old_text, new_text); });
  if (!result) return;
  require(!is_utf8(file) || is_utf8(*result));
  if (!is_utf8(file) || input.find('\r') != npos) return;
  require(*result == std::string(file).replace(file.find(old_text), old_text.size(), new_text));
  const auto with_crlf = [](const std::string& text) {
    return replace_all(text + "\n", "\n", "\r\n");
  };
  const auto other =
      unless<ToolRefusal>([&] { return edited(with_crlf(file), old_text, new_text); });
  require(!other || *other == with_crlf(*result));
}

void check_tool_call(const std::string& arguments) {
  static const auto tools = agent_tools();
  for (const auto& tool : tools) {
    const ToolCall call{"1", tool.name, arguments};
    static_cast<void>(describe_call(call));
    const auto read = unless<ToolRefusal>([&] { return action_of(call); });
    const auto* bash = read ? std::get_if<action::Bash>(&*read) : nullptr;
    require(bash == nullptr || bash->timeout >= Duration::zero());
  }
}

void check_mcp_result(const std::string& json) {
  const auto result = mcp_result_of(JsonValue::parse(json));
  for (const auto& image : result.images) require(image.media_type.starts_with("image/"));
  const auto tokens = image_tokens({.bytes = json});
  require(tokens > 0 && tokens < 10'000);
}

// A provider refuses a whole request for one bad name, and a line break would start a new header.
void check_mcp_tools(const std::string& json) {
  const auto listed = JsonValue::parse(json);
  McpCatalog catalog;
  for (const auto& tool : listed["tools"].items()) {
    const auto name = tool["name"].text();
    catalog.add("server", {name, tool["description"].text(), tool["inputSchema"]}, secrets());
    for (const auto& header : mirrored_headers(name, tool["inputSchema"], listed["arguments"]))
      require(is_harmless(header));
  }
  std::set<std::string> names;
  for (const auto& tool : catalog.offer(1000)) {
    require(names.insert(tool.name).second && tool.name.size() <= 64 && is_header_name(tool.name));
    require(JsonValue::parse(tool.parameters)["type"].text() == "object");
  }
  require(is_utf8(catalog.find(listed["query"].text())));
}

// Each path opens a hole in the sandbox.
void check_named_paths(const std::string& command) {
  const Environment machine{{"HOME", "/home/user"}};
  static_cast<void>(start_of(command, machine));
  require(command.find(first_program(command)) != npos);
  for (const auto& path : paths_named_in(command, machine)) {
    const auto normal = path.lexically_normal().string() + "/";
    require(path.is_absolute() && std::ranges::count(path, "..") == 0);
    require(!normal.starts_with("/proc/") && !normal.starts_with("/dev/"));
  }
}

}  // namespace

Targets worker_targets() {
  return {
      {"event_stream",
       check_event_stream,
       {"event: a\r\ndata: 1\r\ndata:2\r\n\r\n: c\nid: 1\rx\n"}},
      {"anthropic_reply",
       replies_in(anthropic_messages()),
       {R"({"type":"message_start","message":{"usage":{"input_tokens":9,"cache_read_input_tokens":1}}}
{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}
{"type":"content_block_delta","index":0,"delta":{"thinking":"t","signature":"s"}}
{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"c","name":"bash"}}
{"type":"content_block_delta","index":1,"delta":{"partial_json":"{}"}}
{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":2}}
{"type":"message_stop"})",
        R"({"type":"message","stop_reason":"refusal","content":[{"type":"text","text":"a"},)"
        R"({"type":"redacted_thinking","data":"d"},{"type":"tool_use","input":{"a":1}}]})"}},
      {"responses_reply",
       replies_in(openai_responses()),
       {R"({"type":"response.output_text.delta","delta":"a"}
{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"e","summary":[{"text":"s"}]}}
{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"n","arguments":"{}"}}
{"type":"response.completed","response":{"status":"completed","usage":{"input_tokens":9,"output_tokens":2}}})",
        R"({"object":"response","status":"incomplete","incomplete_details":{"reason":"content_filter"},)"
        R"("output":[{"type":"message","phase":"p","content":[{"text":"a"},{"refusal":"r"}]}]})"}},
      {"chat_reply",
       replies_in(chat_completions()),
       {R"({"choices":[{"delta":{"content":"a","reasoning_content":"r","reasoning_details":[{"index":0,"type":"t","text":"x"}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c","extra_content":{},"function":{"name":"n","arguments":"{"}}]}}]}
{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"}"}}]},"finish_reason":"length"}]}
{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":2,"total_tokens":12,"cost":0.1}}
[DONE])"}},
      {"provider_error",
       check_provider_error,
       {fmt::format(R"({{"error":{{"message":"{} try again in 1.5s","code":429,"resets_at":1}}}})",
                    key),
        fmt::format("{} prompt is too long: 9 tokens > 8, retry in 20ms", key)}},
      {"server_facts",
       check_server_facts,
       {R"({"data":[{"id":"m","context_length":900,"pricing":{"prompt":"0.000001",)"
        R"("completion":"2e-6","input_cache_read":"-1","input_cache_write":"0"}}]})",
        R"({"default_generation_settings":{"n_ctx":4096}})",
        R"({"models":[{"name":"m:latest","context_length":300000}]})"}},
      {"secrets",
       check_secrets,
       {"A_TOKEN\fBearer 0123456789\f6789 and 0123", "URL\fdb://user:p4ssw0rd@host/a\fp4ssw0rd",
        "KEY\f-----A-----\r\n01234567\n012345678\f012345678"}},
      {"agent_stream",
       check_agent_stream,
       {R"({"type":"assistant","message":{"id":"m","usage":{"input_tokens":9},"content":[{"type":"tool_use","name":"Bash","input":{"command":"ls"}}]}}
{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":2}}}
{"type":"user","message":{"content":[{"type":"tool_result","content":"a"}]}}
{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1}}
{"type":"result","subtype":"success","is_error":true,"api_error_status":503,"total_cost_usd":0.1,"modelUsage":{"m":{"inputTokens":9}}})",
        R"({"type":"item.completed","item":{"type":"file_change","changes":[{"path":"a"}]}}
{"type":"turn.completed","usage":{"input_tokens":9,"cached_input_tokens":1,"output_tokens":2}})",
        R"({"type":"message","role":"assistant","content":"a"}
{"type":"result","status":"success","stats":{"input_tokens":9,"total_tokens":12,"cached":1}})",
        R"({"type":"step_finish","part":{"reason":"tool-calls","cost":0.1,"tokens":{"input":9,"cache":{"read":1}}}}
{"type":"error","error":{"name":"E","data":{"message":"m","statusCode":429}}})",
        R"(Aider v1

a
Tokens: 2.4k sent, 1k cache hit, 26 received. Cost: $0.01 message, $0.02 session.
Applied edit to a)"}},
      {"acp_updates",
       check_acp,
       {R"({"sessionUpdate":"agent_message_chunk","messageId":"m","content":{"type":"text","text":"a"}}
{"sessionUpdate":"tool_call","toolCallId":"c","kind":"edit","title":"T","rawInput":{"a":1}}
{"sessionUpdate":"tool_call_update","toolCallId":"c","status":"completed","content":[{"type":"diff","path":"a"}]}
{"sessionUpdate":"plan","entries":[{"content":"a","status":"completed"}]}
{"sessionUpdate":"usage_update","used":9,"size":99,"cost":{"currency":"USD","amount":0.1}}
{"usage":{"totalTokens":12,"inputTokens":9,"outputTokens":2,"cachedReadTokens":1}})"}},
      {"answer",
       check_answer,
       {"<lesson>- Use make.</lesson>\n**Answer:** the 42.\n<promise>DONE</promise>\n",
        "{\"actions\":[{\"name\":\"wait\",\"arguments\":{}}]}\n<blocked>why</blocked>",
        "Fine.\n<verdict>accept</verdict>"}},
      {"complaint",
       check_complaint,
       {"API Error: 429 try again in 2h, and 5.5 min", "usage limit reached|1900000000",
        "You've hit your limit, resets on Jan 2nd, 2027 at 9:10 AM https://a.example/billing"}},
      {"junit",
       check_junit,
       {R"(<testsuites><testsuite name="pytest"><testcase classname="a.b.C" name="t[1]"><failure )"
        R"(message="m">x</failure></testcase><testcase name="u"><skipped/></testcase></testsuite></testsuites>)",
        R"(<testsuites name="jest tests"><testcase file="f" classname="c" name="t&#9;2"/><testcase )"
        R"(file="f" classname="c" name="t" status="fail"><flakyFailure/></testcase></testsuites>)"}},
      {"rules",
       check_rules,
       {"---\nglobs: [*.{ts,tsx}, \"src/\"] # c\npaths:\n  - a\ndescription: >\n  b\n---\n"
        "See (@a.md), `@b` and @c.\n"}},
      {"imports",
       check_imports,
       {"specs/link\f../specs/./a.md\f# T\n@specs/link @../a @.git/config @/a @CLAUDE.md",
        "specs\f..\f---\ntitle: T\n---\n@specs/link/specs/a.md"}},
      {"edit", check_edit, {"b\nc\f\u00e9\n\nc\fa\nb\ncd\n", "\u00e9\f\u00e8\fcaf\xe9\r\n"}},
      {"tool_call",
       check_tool_call,
       {R"({"command":"ls","timeout":5,"path":"a","offset":"1","limit":2,"old":"a","new":"b"})",
        R"({"tasks":[{"id":"a","title":"T","brief":"B","after":["b"],"check":"c"}],"text":"t",)"
        R"("content":"c","lesson":"l","prompt":"p","status":"done","summary":"s"})"}},
      {"mcp_result",
       check_mcp_result,
       {R"({"isError":true,"structuredContent":{},"content":[{"type":"text","text":"a"},{"type":)"
        R"("image","mimeType":"image/png","data":"iVBORw0KGgo="},{"resource":{"uri":"u","blob":"YQ=="}}]})",
        "\xFF\xD8\xFF\xC0\x01\x11\x08\x01\x01\x02\x02"}},
      {"mcp_tools",
       check_mcp_tools,
       {R"({"query":"a, b","arguments":{"p":"v\n","q":{"r":1}},"tools":[{"name":"a b"},{"name":)"
        R"("a_b","description":"D","inputSchema":{"type":"object","properties":{"p":{"type":)"
        R"("array","items":{},"x-mcp-header":"P"},"q":{"properties":{"r":{"x-mcp-header":"R"}}}}}}]})"}},
      {"named_paths",
       check_named_paths,
       {"A=/opt/a python3 ~/b.py --c=$HOME/c >/tmp/d; bash -c 'cat \"/e f\" /dev/null /proc/1'"}},
  };
}

}  // namespace afresh::fuzz
