// What the terminal's view is made of: lines, the board, the transcript and patches.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "cli/first_run/findings.h"
#include "cli/report.h"
#include "cli/terminal.h"
#include "cli/view/board.h"
#include "cli/view/figures.h"
#include "cli/view/patch.h"
#include "cli/view/table.h"
#include "cli/view/transcript.h"
#include "common/text/json_value.h"
#include "common/text/text.h"

namespace afresh {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> texts(const Lines& lines) {
  return split(text_of(lines, false), '\n');
}

std::string awkward_text(std::mt19937& random) {
  static const std::vector<std::string> pieces{
      "word", " ", "日本語", "e\u0301", "🙂", "\x1b[2J", "\n", "\r", "\t", "\xff", "\u009b"};
  std::string text;
  for (auto left = random() % 30; left > 0; --left) text += pieces[random() % pieces.size()];
  return text;
}

RunStatus busy_run() {
  RunStatus status{.run = {"r1"}, .begun = true, .spent = {9'000, 1'000, 1'240'000}};
  status.spec.kind = RunKind::each;
  status.spec.settings.limits = {
      .max_tokens = 50'000'000, .max_micro_usd = 50'000'000, .max_time = 8h};
  status.elapsed = 252s;
  status.overview = Overview{
      .counts = {.ready = 2, .running = 1, .queued = 3, .done = 8, .failed = 1, .blocked = 1},
      .leases = {{.task = {"f7"}, .title = "a.py", .iteration = 2, .busy = 72s},
                 {.kind = LeaseKind::gate, .busy = 5s}},
      .queue = {.size = 2, .tasks = {{"f3"}, {"f4"}}},
      .needs = {{NeedKind::answer, {"f9"}, "b.py", "Which one?"}},
      .time_left = 530s};
  return status;
}

TEST(Line, CountsColumnsAndNotBytes) {
  EXPECT_EQ(Line("日本e\u0301🙂").width(), 7U);
  EXPECT_EQ(Line("日本語").clipped(4).text(), "日…");
  EXPECT_EQ(Line("日本語").clipped(6).text(), "日本語");
  EXPECT_THAT(texts(Line("one two 日本語のa").wrapped(7)), ElementsAre("one two", "日本語", "のa"));
}

TEST(Line, ItsOnlyEscapeCodesAreItsInks) {
  const Line line("\x1b[2Ja\nb\r", Ink::red);
  EXPECT_EQ(line.text(false), R"(\x1b[2Ja\nb\x0d)");
  EXPECT_EQ(line.text(true), "\x1b[31m" + line.text(false) + "\x1b[m");
}

TEST(Line, NoTextTurnsTheRestOfItAround) {
  EXPECT_EQ(Line("a\u202e!\u202c").text(), R"(a\u202e!\u202c)");
}

TEST(Line, WrappingLosesNothingButSpaces) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 200; ++round) {
    const Line line(awkward_text(random));
    const auto columns = 2 + random() % 30;
    std::string whole;
    for (const auto& part : line.wrapped(columns)) {
      ASSERT_LE(part.width(), columns);
      whole += part.text();
    }
    ASSERT_EQ(replace_all(whole, " ", ""), replace_all(line.text(), " ", ""));
  }
}

TEST(Table, ANarrowWindowLosesTheExpendableColumnsAndThenTheEnds) {
  const std::vector<TableRow> rows{row_of_texts({"ID", "KIND", "TITLE"}), row_of_texts({"short"}),
                                   row_of_texts({"a", "loop", "A title of some length"})};
  const std::vector<std::size_t> expendable{1};
  EXPECT_EQ(text_of(aligned(rows, 80, expendable), false),
            "ID     KIND  TITLE\nshort\na      loop  A title of some length\n");
  EXPECT_EQ(text_of(aligned(rows, 15, expendable), false),
            "ID     TITLE\nshort\na      A title…\n");
}

TEST(Figures, AreShortAndNeverRoundedUp) {
  EXPECT_THAT((std::vector{rough_count(999), rough_count(12'399), rough_count(999'999),
                           rough_count(50'000'000), rough_time(400ms), rough_time(2h + 5min + 9s)}),
              ElementsAre("999", "12.3k", "999k", "50M", "0s", "2h5m"));
}

TEST(Board, ShowsProgressSlotsTheQueueHoldsAndNeeds) {
  auto status = busy_run();
  status.holds = {{"openai/x", 90s, "rate limit"}};
  LatestSteps steps;
  steps.take({.kind = LogKind::action, .task = {"f7"}, .text = "Bash(make)\ntimeout_s: 5"});
  steps.take({.kind = LogKind::action, .text = "Check(make test)"});
  steps.take({.kind = LogKind::action, .text = "add_tasks({})"});

  EXPECT_THAT(
      texts(board_of(status, steps, "--run r1", {80, 20})),
      ElementsAre("r1 ━━━━━━━━╍╍────── 8/16 done · 1 failed · 4m12s · ~9m left · $1.24 of $50.00",
                  "● f7 a.py      1m12s  #2 Bash(make)",
                  "● merge queue     5s  gating f3 f4 · 1 waiting · Check(make test)",
                  "! waiting 1m30s for openai/x: rate limit", " NEEDS YOU  f9 asks: Which one?",
                  "  afresh answer --run r1 f9 TEXT"));
}

TEST(Board, InThreeRowsKeepsTheProgressAndWhatToType) {
  EXPECT_THAT(texts(board_of(busy_run(), {}, "--run r1", {80, 3})),
              ElementsAre(HasSubstr("8/16 done"), HasSubstr("NEEDS YOU"),
                          HasSubstr("afresh answer --run r1 f9 TEXT")));
}

TEST(Board, NamesTheCommandsForAReviewAndForAPlan) {
  auto status = busy_run();
  status.overview = Overview{.counts = {.queued = 1, .reviewing = 1},
                             .needs = {{NeedKind::plan}, {NeedKind::review, {"f2"}, "c.py"}}};
  const auto text = text_of(board_of(status, {}, "--run r1", {}), false);
  for (const auto* command : {"approve --run r1 ·", "reject --run r1 TEXT", "diff --run r1 f2",
                              "approve --run r1 f2", "reject --run r1 f2 TEXT"})
    EXPECT_THAT(text, HasSubstr(fmt::format("afresh {}", command)));
}

TEST(Board, AnOlderOrchestratorStillGetsItsTimeAndCost) {
  auto status = busy_run();
  status.overview.reset();
  status.task_count = 16;
  EXPECT_THAT(texts(board_of(status, {}, "", {80, 20})),
              ElementsAre("r1 16 tasks · 4m12s · $1.24 of $50.00"));
}

TEST(Board, FitsEveryWindow) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 150; ++round) {
    auto status = busy_run();
    Overview overview{.counts = {.ready = 1, .blocked = 5}};
    LatestSteps steps;
    for (auto left = random() % 8; left > 0; --left) {
      const TaskId task{fmt::format("t{}", left)};
      overview.leases.push_back({.task = task, .title = awkward_text(random)});
      steps.take({.kind = LogKind::action, .task = task, .text = awkward_text(random)});
      if (random() % 3 == 0)
        overview.needs.push_back({NeedKind::answer, task, "", awkward_text(random)});
    }
    status.overview = overview;
    const screen::Size room{random() % 100, random() % 14};
    const auto lines = board_of(status, steps, "--run r1", room);
    ASSERT_LE(lines.size(), room.rows);
    for (const auto& line : lines) {
      ASSERT_LE(line.width(), room.columns);
      ASSERT_EQ(line.text().find_first_of("\x1b\n\r\t\xff"), std::string::npos);
    }
  }
}

TEST(Transcript, AResultHangsUnderItsActionAndIsCutShort) {
  Transcript transcript(Look({}, screen::Stream::out), {});
  const auto shown = [&](LogKind kind, const std::string& task, const std::string& text) {
    return texts(transcript.lines_of({.kind = kind, .task = {task}, .text = text}, 30));
  };
  EXPECT_THAT(shown(LogKind::action, "a", "Bash(make test)\ntimeout_s: 5"),
              ElementsAre("[a] ● Bash(make test)"));
  EXPECT_THAT(shown(LogKind::observation, "a", std::string(5000, 'x') + "\n2\r\n\n3\n4\n5\n6\n"),
              ElementsAre("      ⎿ " + std::string(21, 'x') + "…", "        2",
                          "        … 2 more lines", "        5", "        6"));
  shown(LogKind::action, "a", "Read(a.txt)");
  EXPECT_THAT(shown(LogKind::observation, "b", ""), ElementsAre("[b]   ⎿ (no output)"));
}

TEST(Transcript, APlainResultKeepsItsEndToo) {
  const LogEntry result{.kind = LogKind::observation, .text = "1\n2\n3\n4\n5\n3 failed\n"};
  EXPECT_THAT(replace_all(terminal::format(result, false), " ", ""),
              testing::EndsWith("⎿1\n2\n...2morelines\n5\n3failed"));
}

TEST(Summary, InANarrowWindowProseWrapsAndCommandsStayWhole) {
  RunStatus status{.run = {"r1"}, .state = RunState::incomplete};
  status.head = {std::string(40, 'a')};
  status.tasks = {{.id = {"f1"},
                   .title = "a.py",
                   .state = TaskState::failed,
                   .failure = "the first test \x1b[2J failed, and so did the next"}};
  const auto shown = [&](std::size_t columns, bool color) {
    std::string text;
    for (const auto& line : report_of(status, {"--run a-long-name-for-a-run", true}, columns))
      text += text_of(line.fitted(columns), color);
    return text;
  };
  EXPECT_THAT(shown(39, false), HasSubstr("  failed   [f1] a.py\n"
                                          "           the first test \\x1b[2J\n"
                                          "           failed, and so did the next\n"));
  EXPECT_THAT(shown(39, false),
              HasSubstr("  # take it\n  afresh merge --run a-long-name-for-a-run\n"));
  EXPECT_THAT(shown(unbounded, false), testing::ContainsRegex("afresh merge [^\n]* # take it\n"));
  EXPECT_THAT(shown(unbounded, true), HasSubstr("\x1b[31mfailed\x1b[m"));
}

TEST(Findings, TheirJsonStaysJsonWhateverACheckPrinted) {
  const std::string printed = "a\x7f\u0085\x1b";
  Findings findings(true, Look({}, screen::Stream::out));
  findings.add({.subject = "check", .verdict = Health::warning, .output = printed});

  testing::internal::CaptureStdout();
  const auto exit = findings.conclude();
  const auto object = JsonValue::parse(testing::internal::GetCapturedStdout());

  EXPECT_EQ(exit, 0);
  EXPECT_EQ(object["findings"].items().at(0)["output"].text(), printed);
}

TEST(PatchReader, GivesTheSameLinesWhereverThePatchIsCut) {
  const auto patch = "diff --git a/a b/a\n--- a/a\n@@ -1 +1 @@\n--- old\n+" +
                     std::string(2500, 'x') + "\ndiff --git a/b b/b\nGIT binary patch\nliteral 1\n";
  const auto whole = text_of(PatchReader().take(patch), true);
  EXPECT_THAT(whole, HasSubstr("\x1b[1m--- a/a"));
  EXPECT_THAT(whole, HasSubstr("\x1b[31m--- old"));
  EXPECT_THAT(whole, HasSubstr("… 501 more bytes"));
  EXPECT_THAT(whole, Not(HasSubstr("literal")));
  for (std::size_t cut = 0; cut < patch.size(); cut += 97) {
    PatchReader reader;
    const auto start = text_of(reader.take(patch.substr(0, cut)), true);
    ASSERT_EQ(start + text_of(reader.take(patch.substr(cut)), true), whole);
  }
}

}  // namespace
}  // namespace afresh
