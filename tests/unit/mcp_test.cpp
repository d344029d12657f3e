// The MCP client against servers that misbehave, its file, and what `afresh mcp` shows of a run.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <httplib.h>

#include <random>
#include <set>
#include <thread>
#include <tuple>

#include "cli/mcp/config_file.h"
#include "cli/mcp/run_views.h"
#include "common/errors.h"
#include "common/text/text.h"
#include "tests/support/agent_bench.h"
#include "tests/support/eventually.h"
#include "worker/mcp/servers.h"
#include "worker/mcp/variables.h"

namespace afresh {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;

McpConfig config_of(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder.path() / "f.json", text);
  return read_mcp_config(folder.path() / "f.json");
}

// The entry starts on line 3.
std::string file_with(const std::string& entry) {
  return fmt::format("{{\"mcpServers\": {{\n\"s\": {{\n{}\n}}}}}}", entry);
}

TEST(McpConfigFile, IsReadAsPeopleSaveItAndKeepsItsVariables) {
  const auto config = config_of(
      "\xEF\xBB\xBF// Ours.\r\n{\"Servers\": {\r\n"
      R"("a": {"Command": " npx ", "args": ["-p", 80], "env": {"API_KEY": "${K}"}, "cwd": "x"},)"
      R"("b": {"type": "HTTP", "url": "${U:-http://h/mcp}", "headers": {"Authorization": "Bearer ${T}"}},)"
      R"("c": {"command": "x", "disabled": true}, "d": {"command": "/bin/afresh"}}})");
  EXPECT_THAT(config.servers,
              ElementsAre(McpServer{"a", "npx", {"-p", "80"}, {{"API_KEY", "${K}"}}},
                          McpServer{.name = "b",
                                    .url = "${U:-http://h/mcp}",
                                    .headers = {{"Authorization", "Bearer ${T}"}}}));
  EXPECT_THAT(config.notes,
              ElementsAre(HasSubstr("line 3: afresh ignores \"cwd\""), HasSubstr("left out")));
}

TEST(McpConfigFile, AMistakeIsNamedWithItsLine) {
  for (const auto& [entry, why] : std::vector<std::pair<std::string, std::string>>{
           {"\"command\": \"x\",\n\"args\": \"-y\"", "line 4: \"args\" must be a list"},
           {"\"command\": \"x\"\n\"args\": []", "line 4: this is not valid JSON"},
           {"\"command\": \"x\",\n\n\"command\": \"y\"", "line 5: \"command\" is given twice"},
           {R"("command": "${A")", "line 3: a ${ has no closing }"},
           {R"("command": "${input:key}")", "line 3: ${input:key} is not a variable"},
           {R"("command": "x", "url": "http://h")", "line 2: give a server either"},
           {R"("type": "http", "command": "x")", "line 2: give a server either"},
           {R"("type": "sse", "url": "http://h")", "line 2: afresh does not speak"},
           {R"("url": "file:///x")", "must start with http"},
           {R"("url": "http://h", "headers": {"A: b": "c"})", "line 3: this name"},
           {"\"x\": " + std::string(10'000, '['), "nested too deeply"},
           {std::string(70'000, ' '), "over 64 KiB"}}) {
    const auto text = file_with(entry);
    EXPECT_THAT([&] { config_of(text); }, ThrowsMessage<SettingsError>(HasSubstr(why)));
  }
}

TEST(McpConfigFile, AWrittenSecretIsRefusedAndNotRepeated) {
  for (const auto* entry :
       {R"("command": "x", "env": {"GITHUB_TOKEN": "hunter2"})",
        R"("command": "x", "env": {"DB_PASSWORD": "${P:-hunter2}"})",
        R"("command": "x", "env": {"DB": "postgres://me:hunter2@h/db"})",
        R"("command": "x", "args": ["--api-key", "hunter2hunter2hunter2"])",
        R"("command": "x", "args": ["--header", "Authorization: Bearer hunter2"])",
        R"("command": "x", "args": ["ghp_hunter2hunter2hunter2"])",
        R"("url": "https://h/mcp?x=1&token=hunter2")",
        R"("url": "https://h", "headers": {"Authorization": "Bearer hunter2"})",
        R"("url": "https://h", "headers": {"Authorization": "hunter2)"}) {
    EXPECT_THAT([&] { config_of(file_with(entry)); },
                ThrowsMessage<SettingsError>(AllOf(HasSubstr("line 3"), Not(HasSubstr("hunter2")))))
        << entry;
  }
  EXPECT_NO_THROW(config_of(file_with(
      R"("command": "x", "args": ["--token=${T}", "postgres://me:${P}@h:5432/db", "http://h:80"],
         "env": {"MAX_TOKENS": "4096", "SORT_KEY": "name", "APP_CREDENTIALS": "/etc/app.json"})")));
}

TEST(McpVariables, AValueIsNotExpandedAgainAndAnEmptyOneTakesTheDefault) {
  const auto server = with_variables({.args = {"${A}$B${E:-d}${E}${U:-}"}},
                                     {{"A", "${B}"}, {"B", "no"}, {"E", ""}});
  EXPECT_THAT(server.args, ElementsAre("${B}$Bd"));
}

TEST(McpToolCatalog, AnyToolsGetLegalNamesOfTheirOwnAndFitTheirBudget) {
  std::mt19937 dice(7);  // NOLINT(bugprone-random-generator-seed): it must repeat.
  const std::vector<std::string> pieces{"bash", "a.b", "a_b", "__", "é", " ", std::string(70, 'x')};
  const auto pick = [&] { return pieces[dice() % pieces.size()]; };
  for (int round = 0; round < 12; ++round) {
    McpCatalog catalog;
    const auto count = 1 + (dice() % (round % 2 == 0 ? 8 : 200));
    for (std::size_t i = 0; i < count; ++i) {
      catalog.add(pick(), {pick() + pick(), std::string(dice() % 500, 'd')}, {});
    }
    const auto budget = 200 + (dice() % 10'000);
    const auto offered = catalog.offer(budget);
    EXPECT_LE(tokens_of(offered), budget);
    EXPECT_TRUE(offered.size() == count || offered.front().name == find_tools_name);
    std::set<std::string> names;
    for (const auto& line : split(catalog.find(""), '\n')) {
      const auto name = *names.insert(line.substr(0, line.find(':'))).first;
      EXPECT_THAT(name, testing::MatchesRegex("mcp__[A-Za-z0-9_-]{1,59}"));
      EXPECT_THAT(catalog.find(name), testing::StartsWith(name + ":"));
    }
    EXPECT_EQ(names.size(), count);
  }
}

TEST(McpToolCatalog, ASchemaThatAProviderWouldRefuseIsGivenOnDemand) {
  McpCatalog catalog;
  catalog.add("s", {"good", "", JsonValue::parse(R"({"type":"object"})")}, {});
  catalog.add(
      "s",
      {"list", "", JsonValue::parse(R"({"type":"object","properties":{"a":{"type":"array"}}})")},
      {});
  catalog.add(
      "s", {"either", "", JsonValue::parse(R"({"type":"object","properties":{},"oneOf":[]})")}, {});
  const auto offered = catalog.offer(5000);
  ASSERT_EQ(offered.size(), 3U);
  EXPECT_EQ(offered[0].name, "mcp__s__good");
  EXPECT_THAT(offered[1].description,
              AllOf(HasSubstr("mcp__s__list"), HasSubstr("mcp__s__either")));
}

// Lists `tools`, and runs `on_call` for each call. It leaves a child in the background.
McpServer bash_server(const std::string& on_call, const std::string& tools = R"({"name":"t"})") {
  const auto script = fmt::format(R"sh(
    echo 'Listening on stdio'
    setsid flock alive sleep 300 >/dev/null &
    reply() {{ printf '{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' "$id" "$1"; }}
    say() {{ reply "{{\"content\":[{{\"type\":\"text\",\"text\":\"$1\"}}]}}"; }}
    while read -r line; do
      [[ $line =~ \"id\":([0-9]+) ]] && id=$(grep -o '[0-9]*' <<<"$BASH_REMATCH")
      case $line in
        *'"initialize"'*) reply '{{"protocolVersion":"2024-11-05","capabilities":{{"tools":{{}}}}}}';;
        *'"cursor"'*) reply '{{"tools":[{}]}}';;
        *tools/list*) reply '{{"tools":[],"nextCursor":"2"}}';;
        *tools/call*) {};;
      esac
    done)sh",
                                  tools, on_call);
  return {"s", "bash", {"-c", script}};
}

ScriptedReply calling_t(int number = 0) {
  return calling({{"mcp__s__t", fmt::format(R"({{"n":{}}})", number)}});
}

TEST(McpStdio, AServerThatMisbehavesCostsOneCallAndLeavesNoProcess) {
  for (const auto& [fault, why] : std::vector<std::pair<std::string, std::string>>{
           {"echo boom >&2; exit 3", "exited with 3"},
           {"trap '' TERM; sleep 300", "gave no answer in 3s"},
           {"yes junk", "keeps printing what is not MCP"},
           {"cat /dev/zero", "printed a line of more than"}}) {
    AgentBench bench(by_step({calling_t(), calling_t(1), done()}));
    if (why.ends_with("3s")) bench.settings.limits.command_timeout = std::chrono::seconds(3);
    bench.settings.mcp.servers = {
        bash_server(fmt::format("if mkdir once 2>/dev/null; then {}; fi; say well", fault))};
    EXPECT_EQ(bench.run().ending, Ending::claimed);
    EXPECT_THAT(bench.results(), ElementsAre(HasSubstr(why), "well"));
    EXPECT_TRUE(try_lock(bench.workspace.path() / "alive").has_value());
  }
}

TEST(McpStdio, StrayLinesDoNotAddUpOverCalls) {
  AgentBench bench(by_step({calling_t(1), calling_t(2), done()}));
  bench.settings.mcp.servers = {bash_server("yes log | head -n 1000; say well")};
  bench.run();
  EXPECT_THAT(bench.results(), ElementsAre("well", "well"));
}

TEST(McpStdio, AServerThatKeepsDyingStaysOff) {
  AgentBench bench(by_step({calling_t(1), calling_t(2), calling_t(3), calling_t(4), done()}));
  bench.settings.mcp.servers = {bash_server("echo >> calls; exit 1")};
  EXPECT_EQ(bench.run().ending, Ending::claimed);
  EXPECT_THAT(bench.results().back(), HasSubstr("stays off"));
  EXPECT_EQ(read_file(bench.workspace.path() / "calls"), "\n\n\n");
}

TEST(McpStdio, AnIterationDoesWithoutAServerThatDoesNotStart) {
  AgentBench bench(by_step({done()}));
  bench.settings.mcp.servers = {{"broken", "false"}, bash_server("say well")};
  EXPECT_EQ(bench.run().ending, Ending::claimed);
  EXPECT_TRUE(bench.server.requests().at(0).mentions("did not start: broken"));
  EXPECT_TRUE(bench.server.requests().at(0).offers("mcp__s__t"));
  EXPECT_THAT(bench.desk.logged(LogKind::warning), Contains(HasSubstr("broken exited with 1")));
}

TEST(McpStdio, AFailedCallStopsTheClaimBesideIt) {
  AgentBench bench(by_step({calling({{"mcp__s__t", ""}, call::finish("done")}), done()}));
  bench.settings.mcp.servers = {
      bash_server(R"(reply '{"isError":true,"content":[{"text":"no"}]}')")};
  bench.run();
  EXPECT_THAT(bench.results(), ElementsAre("Error: no", HasSubstr("Not finished")));
}

using McpOn = ProviderTest;
ON_EACH_PROVIDER(McpOn);

TEST_P(McpOn, ManyToolsAndALongResultFitASmallContext) {
  AgentBench bench(
      by_step({calling({{"find_tools", R"({"query":"tool_77"})"}}),
               calling({{"call_tool", R"({"name":"mcp__s__tool_77","arguments":{"q":"it's"}})"}}),
               calling({call::bash("tail -c 20 $TMPDIR/out-1.txt")}), done()}),
      GetParam());
  bench.use_small_model();
  std::vector<std::string> tools;
  tools.reserve(150);
  for (int i = 0; i < 150; ++i) {
    tools.push_back(
        fmt::format(R"({{"name":"tool_{0}","description":"Does thing {0} and no other."}})", i));
  }
  bench.settings.mcp.servers = {
      bash_server(R"sh(echo "$line" > asked; say "$(seq -s ' ' 50000)")sh",
                  fmt::format("{}", fmt::join(tools, ",")))};
  EXPECT_EQ(bench.run().ending, Ending::claimed);
  EXPECT_THAT(bench.results(),
              ElementsAre(HasSubstr("Does thing 77"), HasSubstr("[more in $TMPDIR/out-1.txt]"),
                          HasSubstr("49999 50000")));
  EXPECT_THAT(read_file(bench.workspace.path() / "asked"),
              HasSubstr(R"("name":"tool_77","arguments":{"q":"it's"})"));
  for (const auto& request : bench.server.requests()) EXPECT_LE(request.tokens(), 3000U);
}

TEST(McpPreflight, NamesTheServerTheCauseAndTheFix) {
  const TemporaryFolder folder;

  const Environment machine{
      {"PATH", "/usr/bin:/bin"}, {"PRIVATE", "x"}, {"AFRESH_API_KEY", ModelBench::key}};
  RecordingDesk desk;
  Shell shell({.directory = folder.path(),
               .scratch = folder.path(),
               .machine = machine,
               .passed_on = {"AFRESH_API_KEY"},
               .secrets = Secrets(machine)},
              desk.stop());
  for (const auto& [server, why] : std::vector<std::pair<McpServer, std::string>>{
           {{"s", "no-such-server"}, "no-such-server: "},
           {{"s", "bash", {"-c", "echo 'no module named x' >&2"}}, "no module named x"},
           {{"s", "echo", {"${PRIVATE}"}}, "give --env PRIVATE"},
           {{"s", "echo", {"${AFRESH_API_KEY}"}}, "key is never passed on"}}) {
    const Settings settings{.limits = {.command_timeout = std::chrono::minutes(1)},
                            .mcp = {{server}}};
    EXPECT_THAT([&] { require_mcp_servers(settings, shell, desk); },
                ThrowsMessage<SettingsError>(AllOf(HasSubstr("MCP server s "), HasSubstr(why))));
  }
}

// Answers every POST with this status and these pieces, the last of them over and over.
class EndlessServer {
 public:
  EndlessServer(int status, const std::string& first, const std::string& repeated) {
    server_.Post("/mcp", [=](const httplib::Request&, httplib::Response& response) {
      response.status = status;
      response.set_chunked_content_provider(
          "text/event-stream", [=](std::size_t offset, httplib::DataSink& sink) {
            const auto& piece = offset == 0 ? first : repeated;
            if (piece.empty()) sink.done();
            if (piece.starts_with(':')) std::this_thread::sleep_for(std::chrono::milliseconds(20));
            return piece.empty() || sink.write(piece.data(), piece.size());
          });
    });
    url = fmt::format("http://127.0.0.1:{}/mcp", server_.bind_to_any_port("127.0.0.1"));
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    EXPECT_TRUE(eventually([this] { return server_.is_running(); }));
  }
  EndlessServer(const EndlessServer&) = delete;
  EndlessServer& operator=(const EndlessServer&) = delete;
  ~EndlessServer() { server_.stop(); }

  std::string url;

 private:
  httplib::Server server_;
  std::jthread thread_;
};

TEST(McpHttp, AServerThatChattersFloodsOrIsNoneIsGivenUp) {
  const std::string flood(1 << 20, 'x');
  for (const auto& [status, first, repeated, why] :
       std::vector<std::tuple<int, std::string, std::string, std::string>>{
           {200, ": ping\n", ": ping\n", "gave no answer for 300ms"},
           {200, "data: ", flood, "keeps sending"},
           {200, "<html>Log in</html>", "", "not MCP: <html>Log in"},
           {401, "Bad token: sesame-0123456789", "", "no OAuth): Bad token: [masked]"},
           {307, "Moved", "", "follows no redirect"}}) {
    const EndlessServer server(status, first, repeated);
    RecordingDesk desk;
    Shell shell({.machine = {{"T", "sesame-0123456789"}}, .passed_on = {"T"}}, desk.stop());
    const Settings settings{
        .limits = {.command_timeout = Duration(why.ends_with("ms") ? 300 : 120'000)},
        .mcp = {{{.name = "s", .url = server.url, .headers = {{"Authorization", "Bearer ${T}"}}}}}};
    EXPECT_THAT([&] { require_mcp_servers(settings, shell, desk); },
                ThrowsMessage<SettingsError>(HasSubstr(why)));
  }
}

TEST(McpRunViews, StayShortHoweverLargeTheRunIs) {
  const std::string wordy(2000, 'w');
  RunStatus status{.run = {"r1"}, .reason = wordy};
  status.checks.assign(32, {.command = wordy});
  for (int i = 0; i < 5000; ++i) {
    status.tasks.push_back({.id = {fmt::format("f{}", i)},
                            .title = wordy,
                            .state = i % 5 == 0 ? TaskState::failed : TaskState::done,
                            .summary = wordy,
                            .notes = wordy + wordy,
                            .failure = wordy,
                            .cause = wordy});
  }
  const auto brief = status_view(status, "");
  EXPECT_THAT(brief, AllOf(HasSubstr("4,000 done, 1,000 failed"), HasSubstr("[f20] failed"),
                           Not(HasSubstr("[f25]"))));
  const auto page = tasks_view(status, "failed", 15);
  EXPECT_THAT(page, AllOf(testing::StartsWith("[f75] failed"), HasSubstr("offset=30")));
  const auto task = task_view(status, "f5", 0);
  EXPECT_THAT(task, HasSubstr("give offset="));
  for (const auto& view : {brief, page, task}) EXPECT_LE(view.size(), view_bytes);
}

}  // namespace
}  // namespace afresh
