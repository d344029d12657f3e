// The parsers of cli/, and what shows foreign text to a person.

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "cli/first_run/project_commands.h"
#include "cli/grammar.h"
#include "cli/layers/layer.h"
#include "cli/lessons_section.h"
#include "cli/mcp/config_file.h"
#include "cli/options/agent_presets.h"
#include "cli/options/model_table.h"
#include "cli/quantities.h"
#include "cli/settings.h"
#include "cli/trajectories.h"
#include "cli/view/patch.h"
#include "cli/view/transcript.h"
#include "cli/web/routes.h"
#include "cli/written_report/document.h"
#include "common/errors.h"
#include "common/lessons.h"
#include "common/text/json_value.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "tests/fuzz/target.h"
#include "worker/mcp/variables.h"

namespace afresh::fuzz {
namespace {

void check_quantity(const std::string& text) {
  constexpr std::string_view flag = "--flag";
  constexpr auto most = most_of_anything;
  if (const auto count = unless<SettingsError>([&] { return parse_count(flag, text, most); }))
    require(*count > 0 && parse_count(flag, format_count(*count), most) == *count);
  if (const auto time = unless<SettingsError>([&] { return parse_duration(flag, text); })) {
    const auto lost = *time - parse_duration(flag, format_duration(*time));
    require(lost >= Duration::zero() && lost < std::chrono::seconds(1));
  }
  for (const auto parse : {parse_usd, parse_bytes})
    require(unless<SettingsError>([&] { return parse(flag, text); }) != 0U);
  if (const auto price = unless<SettingsError>([&] { return price_from(text); })) {
    require(std::min({price->input, price->output, price->cache_read, price->cache_write}) >= 0);
    require(std::max(price->input + price->output, price->cache_read + price->cache_write) <= 1e6);
  }
}

// Each line is one argument. No verb is carried out.
void check_command_line(const std::string& lines) {
  static const bool help_is_hidden = std::freopen("/dev/null", "w", stdout) != nullptr;
  require(help_is_hidden);
  if (lines.find('\0') != std::string::npos) return;
  Grammar grammar;
  grammar.add_verbs();
  if (!unless<SettingsError>([&] { return grammar.parser.parse(split(lines, '\n')); })) return;
  // These would read the files and ask the servers that the input names.
  auto& flags = grammar.settings;
  flags.models = {};
  flags.agent = {};
  flags.mcp = {};
  const auto settings =
      unless<SettingsError>([&] { return with_flags(default_settings(false), flags); });
  if (!settings) return;
  const auto& sandbox = settings->sandbox;
  require(settings->limits.jobs > 0 && settings->limits.max_time > Duration::zero());
  require(sandbox.mode == SandboxMode::on ||
          (sandbox.network == Network::on && sandbox.memory_bytes == 0));
  for (const auto& each : sandbox.paths)
    require(each.path != "/" && !each.path.starts_with("/proc/"));
}

void check_line(const std::string& bytes) {
  // Under two columns not every character fits.
  const std::size_t columns = 2 + bytes.size() % 20;
  const auto [first, second] = fields<2>(bytes);
  const auto line = Line(first).add(second, Ink::red);
  require(is_harmless(line.text()) && is_harmless(line.text(true), "\x1b"));
  require(line.clipped(columns).width() <= columns);
  require(line.clipped(columns).pad_to(columns).width() == columns);
  std::string joined;
  for (const auto& piece : line.wrapped(columns)) {
    require(piece.width() <= columns);
    joined += piece.text();
  }
  require(replace_all(joined, " ", "") == replace_all(line.text(), " ", ""));
}

void check_patch(const std::string& patch) {
  const auto in_pieces_of = [&](std::size_t size) {
    PatchReader reader;
    std::string shown;
    for (std::size_t at = 0; at < patch.size(); at += size)
      shown += text_of(reader.take(patch.substr(at, size)), true);
    return shown;
  };
  require(in_pieces_of(3) == in_pieces_of(patch.size()));
  require(is_harmless(text_of(PatchReader().take(patch), false), "\n"));
}

void check_transcript(const std::string& text) {
  static const Look look({.plain = true}, screen::Stream::out);
  for (const bool full : {false, true}) {
    Transcript transcript(look, {.full = full});
    for (const auto kind :
         {LogKind::warning, LogKind::thought, LogKind::action, LogKind::observation}) {
      for (const auto& line : transcript.lines_of({.kind = kind, .text = text}, 40))
        require(is_harmless(line.text()) && (full || line.width() <= 40));
    }
  }
}

// Each line is a detail of a run's log, as a worker sent it.
void check_context_log(const std::string& lines) {
  Trajectories trajectories([](const std::string& example) {
    require(std::ranges::all_of(example, [](unsigned char c) { return c >= ' ' && c < 0x80; }));
    require(example.starts_with(R"({"messages":[{)"));
  });
  for (const auto& line : split(lines, '\n')) {
    const LogEntry logged{.kind = LogKind::detail, .text = line};
    trajectories.take(logged);
    const auto entry = context_entry_of(logged);
    if (!entry) continue;
    const auto written = context_entry_json(*entry);
    const auto again = context_entry_of({.kind = LogKind::detail, .text = written});
    require(again && context_entry_json(*again) == written);
  }
  trajectories.finish();
}

void check_report(const std::string& text) {
  using document::Style;
  const auto report_of = [](const std::string& foreign) {
    const std::vector<document::Passage> passages{
        {"A", foreign, Style::prose}, {"B", foreign, Style::output}, {"C", foreign, Style::name}};
    const document::Entry entry{.id = foreign, .title = foreign, .passages = passages};
    return document::Document{
        .run = foreign, .title = foreign, .reason = foreign, .sections = {{.entries = {entry}}}};
  };
  static const auto tags = std::ranges::count(as_html(report_of("a")), '<');
  const auto report = report_of("a" + text);
  require(std::ranges::count(as_html(report), '<') == tags);
  require(is_harmless(as_markdown(report), "\n\t"));
}

const Keys& keys() {
  static Grammar grammar;
  static const auto definition = [] {
    grammar.add_verbs();
    return grammar.parser.definition();
  }();
  static const auto all = keys_of(definition);
  return all;
}

void check_settings(const std::string& toml) {
  const auto values = unless<SettingsError>([&] { return parse_config(toml, "afresh.toml"); });
  if (!values) return;
  const auto meaning = [](const ConfigValue& each) {
    return std::tie(each.key, each.words, each.place);
  };
  const auto saved = parse_config(as_on_windows(toml).value_or(toml), "afresh.toml");
  require(std::ranges::equal(*values, saved, {}, meaning, meaning));

  const Config users{.users = *values};
  const Config projects{.projects = *values};
  unless<SettingsError>([&] { return users_layer(keys(), users, "/folder"); });
  const auto layer = unless<SettingsError>([&] { return projects_layer(keys(), projects); });
  for (const auto* name : {"base-url", "allow-path", "env"})
    require(!layer || !layer->contains(name));
  if (std::ranges::none_of(*values, [](auto& each) { return each.key.at(0) == "agents"; })) return;
  unless<SettingsError>([&] { return agent_presets(users); });
}

void check_model_table(const std::string& toml) {
  const auto table = unless<SettingsError>([&] { return ModelTable(toml, "models.toml"); });
  if (!table) return;
  for (const auto& [name, entry] : table->entries()) {
    require(table->find(name).window == entry.window && entry.window <= most_of_anything);
    require(!entry.price || (entry.price->input >= 0 && entry.price->output <= 1e6));
  }
}

void check_mcp_config(const std::string& json) {
  const auto config = unless<SettingsError>([&] { return read_mcp_config(file_with(json)); });
  if (!config) return;
  require(read_mcp_config(file_with(as_on_windows(json).value_or(json))).servers ==
          config->servers);
  for (const auto& server : config->servers) {
    require(server.command.empty() != server.url.empty());
    unless<SettingsError>([&] { return with_variables(server, {{"A", "${B}"}}); });
  }
}

void check_lessons(const std::string& input) {
  const auto texts = fields<2>(input);
  LessonBook book;
  add_lesson(book.lessons, texts[0]);
  for (const auto& lesson : book.lessons) require(!add_lesson(book.lessons, std::string(lesson)));
  const auto file = unless<SettingsError>([&] { return with_lessons(texts[1], book); });
  if (!file) return;
  require(with_lessons(*file, book) == *file);
  require(with_lessons(texts[1], {}) == texts[1]);
}

Checkout new_checkout(const fs::path& folder) {
  require(run_program({.words = {"git", "init", "-q", folder}}).succeeded());
  const auto before = fs::current_path();
  fs::current_path(folder);
  auto checkout = Checkout::here();
  fs::current_path(before);
  return checkout;
}

// `init` stores these commands for a shell, so no text of the repository may enter them.
void check_project(const std::string& input) {
  static const TemporaryFolder folder;
  static const auto checkout = new_checkout(folder.path());
  const auto commands_with = [](const std::map<std::string, std::string>& files) {
    for (const auto& [name, text] : files) write_file(folder.path() / name, text);
    std::string commands;
    for (const auto& found : commands_for(checkout)) {
      require(!found.check.empty() && files.contains(found.manifest));
      commands += found.check + " " + found.setup + " ";
    }
    for (const auto& [name, text] : files) fs::remove(folder.path() / name);
    return commands;
  };
  const auto [package, pyproject, makefile] = fields<3>(input);
  const auto of_make = commands_with({{"Makefile", makefile}});
  require(commands_with({{"Makefile", as_on_windows(makefile).value_or(makefile)}}) == of_make);
  const auto commands = of_make + commands_with({{"package.json", package},
                                                 {"pyproject.toml", pyproject},
                                                 {"requirements.txt", ""},
                                                 {"test_a.py", ""}});
  require(is_harmless(commands) && commands.find_first_of(";|`$\"@#") == std::string::npos);
}

// An orchestrator with no runs, so that no request can start a program.
struct EmptyCluster {
  TemporaryFolder state;
  Connection holder{{.state = state.path(), .repositories = state.path() / "repositories"},
                    ServerOptions::Mode::upkeep};
  PlaceFlags place{.state = state.path()};
  web::Orchestrators orchestrators{place, {}};
  web::Controls controls{place, orchestrators, {}};
};

// A path, the value of every parameter, and a body.
void check_route(const std::string& input) {
  static EmptyCluster cluster;
  const auto [path, value, body] = fields<3>(input);
  web::Call call{.path = path, .body = body};
  for (const auto* name : {"from", "to", "numbers", "offset", "task", "run", "own"})
    call.query[name] = value;
  for (const bool is_post : {false, true}) {
    call.is_post = is_post;
    try {
      const auto answer = web::answer(call, cluster.orchestrators, cluster.controls);
      require(!is_post && JsonValue::parse(answer).is_object());
    } catch (const web::HttpError& error) {
      // The caller is at fault, and the orchestrator is well.
      require(error.status / 100 == 4 && *error.what() != '\0');
    }
  }
}

}  // namespace

Targets cli_targets() {
  return {
      {"quantity",
       check_quantity,
       {"1,000", "1.5M", "1h30m5s", "$0.50", "20GiB", "0.66/1.98", "2/10/0.1/2.5"}},
      {"command_line",
       check_command_line,
       {"loop\nGoal\n-j4\n--max-time=1h\n--env\nA\n--context=reset\n--review=human\n--junit=*.{a,"
        "b}",
        "resume\n--network=off\n--allow-path=~/a/../b:rw\n--allow-port=80\n--max-memory=1G",
        "-C\na\nrun\n--no-plain\n--\n-a", "help\nstauts"}},
      {"terminal_line", check_line, {"a \x1b[2J\t\u4e16\u754c e\u0301\n\f\U0001F600 word\xff"}},
      {"patch",
       check_patch,
       {"diff --git a/a b/a\n@@ -1 +1 @@\n-a\r\n+\x1b\ndiff --git b\nGIT binary patch\nz\n"}},
      {"transcript",
       check_transcript,
       {R"(bash {"command":"ls\n\u001b"})", "failed: a\r\n\n\tb \u4e16\n1\n2\n3\n4\n5\n6\n7\xff"}},
      {"context_log",
       check_context_log,
       {R"({"context":"c","kind":"open","text":"s","tools":[{"name":"n","parameters":"{}"}]}
{"context":"c","kind":"user","sequence":1,"shares":[{"layer":"task","name":"n","tokens":1}]}
{"context":"c","kind":"reply","sequence":2,"input":9,"calls":[{"id":"1","arguments":"{}"}]}
{"context":"c","kind":"result","sequence":3,"call_id":"1","text":"\u00e9"}
{"context":"c","kind":"rewrite","sequence":4,"call_id":"1"}
{"context":"c","kind":"rethink","sequence":5,"text":"t"}
{"context":"c","kind":"close","sequence":6})"}},
      {"report", check_report, {"</pre><b a=\"&\">\n```\n\x1b @name #1 \u200b\xff"}},
      {"settings",
       check_settings,
       {"jobs = 4\nmax_cost = 0.5 # c\ncheck = [\"a\", '''b\nc''']\nplain = true\n",
        "model = \"openai/a\"\nsandbox = false\nallow-path = \"~/a\"\nmax-time = "
        "1979-05-27T07:32:00Z",
        "[agents.a]\ncommand = \"a\\u00e9\"\nformat = \"codex\"\nkeys = [\"K\"]\n[[b.c]]\nd = {e = "
        "0x1}"}},
      {"model_table",
       check_model_table,
       {"[\"compatible/a\"]\nwindow = \"1M\"\ninput = 0.5\noutput = 2\neffort = \"low\"\n"
        "[b-4.1]\nmax-reply = 16_000\n"}},
      {"mcp_config",
       check_mcp_config,
       {"{\"mcpServers\":{\"a\":{\"command\":\"c\",\"args\":[\"--token\",\"${A:-}\"],\n"
        R"("env":{"B":"${A}"}},"b":{"type":"http","url":"https://a.example","headers":{"H":"v"}}}})"}},
      {"lessons",
       check_lessons,
       {"Read `a` and (@b).\f# A\r\n<!-- afresh lessons -->\r\n- b\r\n<!-- end of afresh lessons "
        "-->",
        "- Use make\fText"}},
      {"project",
       check_project,
       {R"({"packageManager":"pnpm@9;","scripts":{"build":"a | b","test":"react-scripts $c"}})"
        "\f[project]\n[project.optional-dependencies]\ntest = [\"a\"] # b\ndev=[]\n[c]\n"
        "\fA := b\nall test: $(A) # c\n\t@check: d;\n"}},
      {"route",
       check_route,
       {"/api/runs", "/api/workers\fr1", "/api/runs/r1/tasks\f1", "/api/runs/r1/tasks/0",
        "/api/runs/r1/log\f1", "/api/runs/r1/diff\f", "/api/runs/r1/steer\f\f{\"text\":\"t\"}",
        "/api/runs/r1/resume\f\f{\"max_cost\":\"1\"}",
        std::string("/api/runs/r1/add\f\f") +
            R"({"task":"a","text":"t","title":"T","after":["b"],"check":"c"})"}},
  };
}

}  // namespace afresh::fuzz
