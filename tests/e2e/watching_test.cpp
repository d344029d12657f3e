// Watching a run: the live view in a real terminal, --events, `runs`, `diff` and `status`.

#include <fmt/format.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "tests/e2e/story.h"

namespace afresh {
namespace {

using Json = nlohmann::json;

std::size_t count_of(std::string_view text, std::string_view part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

// A shell in a tmux of its own.
class Window {
 public:
  explicit Window(const User& user)
      : user_(user),
        socket_(user.home() / "tmux"),
        server_({"/usr/bin/tmux", "-D", "-u", "-S", socket_, "-f", "/dev/null"}, user.directory,
                user.environment) {
    const Words open{"new-session", "-d", "-x", "100", "-y", "30", "PS1='$ ' exec bash --norc"};
    EXPECT_TRUE(eventually([&] { return tmux(open).status == 0; }));
    EXPECT_TRUE(shows("$"));
  }

  void type(const std::string& line) const {
    tmux({"send-keys", "-l", line});
    press("Enter");
  }

  // By way of a file, so that the screen holds only what afresh prints.
  void start(const Words& arguments, const std::string& variables = "") const {
    auto line = variables + " exec " + shell_quoted(User::binary().string());
    for (const auto& word : arguments) line += " " + shell_quoted(word);
    write_file(user_.home() / "command", line);
    type("clear; bash ~/command; echo status=$?");
  }

  void press(const std::string& key) const { tmux({"send-keys", key}); }

  void resize(int columns, int rows) const {
    tmux({"resize-window", "-x", std::to_string(columns), "-y", std::to_string(rows)});
  }

  // With what has scrolled away.
  [[nodiscard]] std::string text(const Words& flags = {"-J"}) const {
    return tmux(Words{"capture-pane", "-p", "-S", "-"} + flags).output;
  }

  [[nodiscard]] ::testing::AssertionResult shows(std::string_view part) const {
    std::string seen;
    std::ignore = eventually([&] { return static_cast<bool>(holds(seen = text(), part)); });
    return holds(seen, part);
  }

  // No trace of the view, a cursor that shows, and lines that wrap.
  void expect_clean() const {
    const auto seen = text();
    EXPECT_FALSE(holds(seen, "merge queue"));
    EXPECT_FALSE(holds(seen, "──"));
    EXPECT_EQ(tmux({"display-message", "-p", "#{cursor_flag}#{wrap_flag}"}).output, "11\n");
  }

 private:
  Exit tmux(const Words& arguments) const {
    return Program(Words{"/usr/bin/tmux", "-N", "-u", "-S", socket_} + arguments, user_.directory,
                   user_.environment)
        .wait();
  }

  const User& user_;
  std::string socket_;
  Program server_;
};

class Watching : public Story {
 protected:
  // The agent of a.txt asks a question, and that of b.txt holds.
  [[nodiscard]] ModelScript asking_script() const {
    return [hold = hold_at("held")](const ModelRequest& request) {
      if (request.mentions("Mend b.txt")) return run_and_claim("echo new > b.txt; " + hold);
      return ScriptedReply{.calls = {call::finish("blocked", "Tabs or \x1b[2Jspaces?")}};
    };
  }

  [[nodiscard]] Json json_from(const Words& arguments) const {
    return Json::parse(afresh(arguments).output);
  }
};

std::vector<Json> events_in(const std::string& output) {
  const auto lines = split(output, '\n');
  std::vector<Json> events;
  events.reserve(lines.size());
  for (const auto& line : lines) events.push_back(Json::parse(line));
  return events;
}

// The values of one key, in the events of one kind.
Words values_in(const std::string& output, std::string_view kind, const std::string& key) {
  Words values;
  for (const auto& event : events_in(output)) {
    if (event.at("event").get<std::string>() == kind) values.push_back(event.at(key));
  }
  return values;
}

TEST_F(Watching, TheLiveViewSurvivesAResizeAndCtrlZAndLeavesNoTrace) {
  const Window window(user);
  window.start(held_run());
  ASSERT_TRUE(window.shows("1/2 done"));
  EXPECT_TRUE(window.shows("● f2 b.txt"));
  EXPECT_TRUE(window.shows("Exec(echo new > "));
  EXPECT_TRUE(holds(window.text({"-e"}), "\x1b[32m━"));

  window.resize(40, 12);
  EXPECT_TRUE(window.shows("r1 ━━━──── 1/2 done"));
  window.resize(100, 30);
  EXPECT_TRUE(window.shows("r1 ━━━━━━━━━────────── 1/2 done"));
  EXPECT_EQ(count_of(window.text(), "1/2 done"), 1U) << window.text();

  window.press("C-z");
  ASSERT_TRUE(window.shows("Stopped"));
  window.expect_clean();
  window.type("fg; echo ended=$?");
  EXPECT_TRUE(window.shows("1/2 done"));
  set_mark("go");
  ASSERT_TRUE(window.shows("ended=0"));
  window.expect_clean();
  EXPECT_EQ(count_of(window.text(), "a.txt: done"), 1U) << window.text();
}

TEST_F(Watching, TheViewSaysWhatToTypeAndCtrlCLeavesACleanScreen) {
  const ScriptedModel model(asking_script());
  const Window window(user);
  window.start(
      Words{"run", "--each", "[ab].txt", "Mend {file}", "--price", "3/15"} + using_model(model),
      "NO_COLOR=1");
  ASSERT_TRUE(window.shows(R"(NEEDS YOU  f1 asks: Tabs or \x1b[2Jspaces?)"));
  EXPECT_TRUE(window.shows("afresh answer --run r1 f1 TEXT"));
  EXPECT_TRUE(window.shows(" of $50.00"));
  EXPECT_TRUE(window.shows("Bash(echo new > b.txt"));
  EXPECT_FALSE(holds(window.text({"-e"}), "\x1b"));

  window.press("C-c");
  ASSERT_TRUE(window.shows("Run r1 is paused"));
  ASSERT_TRUE(window.shows("status=130"));
  window.expect_clean();
}

TEST_F(Watching, PlainAndADumbTerminalGetNoEscapeCode) {
  auto run = start(held_run());
  ASSERT_TRUE(is_held(run));
  const Window window(user);
  for (const auto& [flags, variables] :
       {std::pair(Words{"--plain"}, ""), std::pair(Words{}, "TERM=dumb")}) {
    window.start(Words{"attach"} + flags, variables);
    ASSERT_TRUE(eventually([&] { return !holds(window.text(), "status=130"); }));
    ASSERT_TRUE(window.shows("a.txt: done"));
    window.press("C-c");
    ASSERT_TRUE(window.shows("status=130"));
    EXPECT_FALSE(holds(window.text({"-e"}), "\x1b"));
  }
  EXPECT_FALSE(holds(run.errors(), "\x1b"));
  EXPECT_TRUE(holds(user.run({"log", "--color", "ALWAYS"}).output, "\x1b[32ma.txt: done"));
}

TEST_F(Watching, ALoopsStepsAndItsDiffStayTextOnATerminal) {
  const ScriptedModel model(
      by_step({{.text = "Let me look.",
                .calls = {call::bash(R"(printf '\033]0;x\007%09000d\n' 0 | tee a.txt)")}},
               {.calls = {call::finish("done")}}}));
  const Window window(user);
  window.start(Words{"loop", "Go"} + using_model(model));
  ASSERT_TRUE(window.shows("status=0"));
  for (const auto* part : {"   Let me look.", " ● Bash(printf ", R"(\x1b]0;x\x07000)", "000…\n"})
    EXPECT_TRUE(holds(window.text({}), part));

  window.start({"diff"});
  ASSERT_TRUE(window.shows("more bytes"));
  EXPECT_TRUE(holds(window.text({"-e"}), "\x1b[32m+\\x1b]0;x\\x07000"));
}

TEST_F(Watching, EventsTellARunFromItsStartToItsResult) {
  const ScriptedModel model(by_step({run_and_claim("echo new > a.txt")}));
  const auto outcome = afresh(Words{"loop", "Go", "--events"} + using_model(model));
  ASSERT_EQ(outcome.status, 0) << outcome;

  const auto events = events_in(outcome.output);
  EXPECT_EQ(events.front().at("event"), "run");
  EXPECT_EQ(events.back().at("exit_status"), 0);
  EXPECT_EQ(events.back().at("status"), json_from({"status"}));
  EXPECT_EQ(values_in(outcome.output, "run", "state").back(), "done");
  const auto states = values_in(outcome.output, "task", "state");
  ASSERT_FALSE(states.empty());
  EXPECT_EQ((Words{states.front(), states.back()}), (Words{"running", "done"}));
  const auto leases = values_in(outcome.output, "lease", "state");
  EXPECT_GT(std::ranges::count(leases, "opened"), 0);
  EXPECT_EQ(std::ranges::count(leases, "opened"), std::ranges::count(leases, "ended"));
  EXPECT_TRUE(holds(outcome.output, R"("usage":{"input_tokens":)"));
  EXPECT_FALSE(values_in(outcome.output, "spend", "run").empty());
  EXPECT_EQ(std::ranges::count(values_in(outcome.output, "log", "text"), "Bash(echo new > a.txt)"),
            1);

  const auto replay = user.run({"log", "--events"}).output;
  EXPECT_EQ(values_in(replay, "task", "state"), states);
  EXPECT_EQ(events_in(replay).back().at("status"), events.back().at("status"));
}

TEST_F(Watching, AnAnswerAPreviewAndARefusalComeInTheLastEvent) {
  const auto last_of = [&](const Words& arguments) {
    return events_in(user.run(arguments + Words{"--events"}).output).back();
  };
  EXPECT_EQ(last_of(Words{"ask", "Why?"} + using_agent("echo Because."))["status"]["answer"],
            "Because.");
  EXPECT_EQ(last_of(held_run() + Words{"--dry-run"})["status"]["tasks"].size(), 2U);
  const auto refused =
      last_of(held_run() + Words{"--check", "sleep 60", "--check-timeout", "50ms"});
  EXPECT_TRUE(holds(refused.at("error").get<std::string>(), "--check-timeout"));
}

TEST_F(Watching, StatusRunsAndEventsShowWhatIsAtWorkAndWhatNeedsAPerson) {
  const ScriptedModel model(asking_script());
  auto run =
      start(Words{"run", "--each", "[ab].txt", "Mend {file}", "--events"} + using_model(model));
  ASSERT_TRUE(run.prints(R"("event":"need")") && run.prints("Bash(echo new"));

  const auto text = user.run({"status"}).output;
  for (const auto* part : {"● f2 b.txt", "Bash(echo new > b.txt", "afresh answer --run r1 f1 TEXT"})
    EXPECT_TRUE(holds(text, part));
  const auto overview = json_from({"status"}).at("overview");
  EXPECT_EQ(overview.at("leases").at(0).at("task"), "f2");
  EXPECT_EQ(overview.at("needs").at(0).at("text"), "Tabs or \x1b[2Jspaces?");
  EXPECT_TRUE(holds(user.run({"runs"}).output, "running, needs you"));

  run.signal(SIGKILL);
  EXPECT_EQ(values_in(run.wait().output, "need", "task"), Words{"f1"});
  EXPECT_TRUE(json_from({"status"}).at("overview").at("leases").empty());
  const auto crashed = json_from({"runs"}).at("runs").at(0);
  EXPECT_EQ(crashed.at("state"), "paused");
  EXPECT_EQ(crashed.at("counts").at("running"), 0);
}

TEST_F(Watching, ADamagedRunHidesNoOther) {
  EXPECT_TRUE(holds(user.run({"runs"}).errors, "no run yet"));
  const Words place{"--state", user.home() / "state"};
  for (const auto* codemod : {"true", "echo '\x1b[2J' > {file}"})
    ASSERT_EQ(afresh(Words{"run", "--each", "a.txt", "--exec", codemod} + place).status, 0);
  write_file(user.home() / "state/runs/r1/store/CURRENT", "nonsense");

  const auto listed = user.run(Words{"runs"} + place);
  EXPECT_EQ(listed.status, 0) << listed;
  const auto rows = split(listed.output, '\n');
  ASSERT_EQ(rows.size(), 3U) << listed;
  EXPECT_TRUE(rows[1].starts_with("r2   done        each  1/1") && holds(rows[1], "\\x1b[2J"));
  EXPECT_EQ(rows[2], "r1   unreadable");
  EXPECT_TRUE(holds(listed.errors, "r1: the store"));
  const auto newest = json_from(Words{"runs", "--limit", "1"} + place);
  EXPECT_EQ(newest.at("runs").size(), 1U);
  EXPECT_EQ(newest.at("total"), 2);
}

TEST_F(Watching, APipedDiffIsAPatchThatGitApplies) {
  // Its 5 MB take two pages.
  const auto outcome = afresh(
      {"run", "--each", "[ab].txt", "--exec",
       R"(if [ {file} = b.txt ]; then echo kept > b.txt; false; else printf 'caf\351\r\n\033[2J' > a.txt
          printf '\0\1' > 'it s.bin'; mv c.txt d.txt; printf '%05000000d\n' 0 > long.txt; fi)",
       "--task-check", "true"});
  ASSERT_EQ(outcome.status, 1) << outcome;

  write_file(mark("patch"), user.run({"diff"}).output);
  repository.git({"apply", "--index", mark("patch")});
  EXPECT_EQ(repository.git({"write-tree"}), repository.git({"rev-parse", "afresh/r1^{tree}"}));
  EXPECT_TRUE(user.run({"diff", "a.txt"}).output == read_file(mark("patch")));
  EXPECT_TRUE(holds(user.run({"diff", "--stat"}).output, "it s.bin | bin\n"));
  const auto stat = json_from({"diff", "f1", "--stat"});
  EXPECT_EQ(stat.at("files").at(0), Json::parse(R"({"path": "a.txt", "added": 2, "removed": 1,
                                                    "binary": false})"));
  EXPECT_TRUE(stat.at("patch").is_null());

  const auto unknown = user.run({"diff", "f9"});
  EXPECT_EQ(unknown.status, 2);
  EXPECT_TRUE(holds(unknown.errors, "no task 'f9'"));
}

TEST_F(Watching, DiffShowsWorkThatDidNotLand) {
  ASSERT_EQ(
      afresh({"run", "--each", "a.txt", "--exec", "echo new > {file}", "--task-check", "false"})
          .status,
      1);
  EXPECT_TRUE(holds(user.run({"diff"}).errors, "has landed no change"));
  EXPECT_TRUE(holds(json_from({"diff", "f1"}).at("patch").get<std::string>(), "-old\n+new\n"));
}

TEST_F(Watching, AWrongColorIsRefusedBeforeARunStarts) {
  const auto outcome = afresh(held_run() + Words{"--color", "pink"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(holds(outcome.errors, "--color is auto, always or never"));
  EXPECT_EQ(json_from({"runs"}).at("total"), 0);
}

}  // namespace
}  // namespace afresh
