// Reading, writing and ticking plans.

#include "common/plan/plan.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "common/limits.h"
#include "common/plan/plan_items.h"
#include "common/plan/plan_writing.h"
#include "common/sources/listing.h"
#include "common/sources/selection.h"
#include "common/sources/tree_files.h"
#include "common/text/text.h"
#include "orchestrator/landing/plan_ticks.h"
#include "tests/support/scratch_repository.h"

namespace afresh {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;
using Texts = std::vector<std::string>;

std::vector<Item> items_of(const std::string& text) {
  return open_items(read_plan(text, "plan"), {"plan"});
}

// Each as "id", then "<other" for each that it waits for, and "@group".
Texts graph_of(const std::vector<Item>& items) {
  Texts graph;
  for (const auto& item : items) {
    auto& node = graph.emplace_back(item.id.text);
    for (const auto& id : item.after) node += "<" + id.text;
    if (!item.group.empty()) node += "@" + item.group.text;
  }
  return graph;
}

Texts graph_of(const std::string& text) {
  return graph_of(items_of(text));
}

std::string refusal_of(const std::string& text) {
  try {
    items_of(text);
  } catch (const SourceProblem& problem) {
    return problem.what();
  }
  return "accepted";
}

std::string ticked(const Plan& plan, const std::string& key) {
  return with_marks(plan, [&](const PlanEntry& entry) { return entry.done || entry.key == key; });
}

std::string repeated(std::string_view text, std::size_t times) {
  std::string result;
  while (times-- > 0) result += text;
  return result;
}

TEST(Checklist, IsReadAsGitHubShowsIt) {
  const std::string text = R"(- [ ] one
* [X] done
+ [x] done too

1. [ ] two, which has an [x] in it
2) [ ]	three

> - [ ] four

- - [ ] five

```
- [ ] in a fence
```

    - [ ] in indented code

<!--
- [ ] in a comment
-->

<pre>
- [ ] in HTML
</pre>
***
[ ] in no list

- [ ]
- [] no box
- [ ]no space
- [y] another letter
- text before [ ] a box
- \[ ] escaped
* [ ] six <!-- with _a_ **remark**
)";
  const Texts expected{"one",  "two-which-has-an-x-in-it", "three", "four",
                       "five", "six-with-a-remark"};
  EXPECT_EQ(graph_of(text), expected);
  EXPECT_EQ(graph_of("\uFEFF" + replace_all(text, "\n", "\r\n")), expected);
  EXPECT_EQ(graph_of(replace_all(text, "\n", "\r")), expected);
}

TEST(Checklist, NestedItemsComeBeforeTheirParentAndWaitForWhatItWaitsFor) {
  EXPECT_THAT(graph_of(R"(
- [ ] top
  - after: last
  - [ ] a
    - [ ] a1
  - [x] b
    - plain
      - [ ] b1
- [ ] free
- [ ] end
  - id: last
)"),
              ElementsAre("free", "last", "a1<last", "a<a1<last", "b1<last", "top<a<b1<last"));
}

TEST(Checklist, SubBulletsSetFieldsAndTheRestIsTheBrief) {
  const auto plan = read_plan(R"(# Shop

Use tabs.

- gate: `make test`
- check: this is prose

## Cart

- [x] Old
  - id: old
- [ ] Add `totals[0]`
  with tax
  - **ID:** US 2
  - After: `old`
  - check: `` test `cat n` = 1 `` (quick)
  - exec:
    ```sh
    if [ a ]; then
      b
    fi
    ```
  - Group: cart
  - round down
    - id: prose too
)",
                              "plan");
  const auto items = open_items(plan, {"plan"});

  EXPECT_THAT(plan.gates, ElementsAre("make test"));
  ASSERT_THAT(graph_of(items), ElementsAre("US-2@cart"));
  EXPECT_EQ(items[0].check, "test `cat n` = 1");
  EXPECT_EQ(items[0].exec, "if [ a ]; then\n  b\nfi");
  EXPECT_THAT(items[0].brief,
              AllOf(StartsWith("Add `totals[0]`\nwith tax\n- round down\n  - id: prose too\n\n"),
                    HasSubstr("Use tabs."), HasSubstr("Its heading: Cart"), Not(HasSubstr("Old"))));
}

TEST(Checklist, ProseIsNeverRunAndWhatMayHaveBeenMeantOtherwiseIsNoted) {
  const auto plan = read_plan(
      "- Gate: sign-off from QA\n"
      "- [ ] a\n"
      "  - Check: make sure the button is blue\n"
      "  - Check: the `login` page loads\n"
      "  - Exec: `login` is the page\n"
      "  - After: fast\n"
      "  - [ ] part\n"
      "    - After: B\n"
      "  - check: `test a`\n"
      "- [ ] b\n"
      "  - id: b\n"
      "- [] five\n"
      "- [\u00a0] six\n"
      "-\u00a0[ ] seven\n"
      "- [x](a-link)\n",
      "plan");
  const auto items = open_items(plan, {"plan"});

  ASSERT_THAT(graph_of(items), ElementsAre("b", "part<b", "a<part"));
  EXPECT_THAT(plan.gates, IsEmpty());
  EXPECT_EQ(items[2].check + items[2].exec, "test a");
  EXPECT_THAT(items[2].brief, AllOf(HasSubstr("button is blue"), HasSubstr("After: fast")));
  Texts lines;
  for (const auto& note : plan.notes) lines.push_back(note.substr(5, note.find(':') - 5));
  EXPECT_THAT(lines, testing::UnorderedElementsAre("1", "3", "4", "5", "6", "12", "13", "14"));
}

TEST(Checklist, AGroupIsWaitedForWhole) {
  EXPECT_THAT(graph_of(R"(
- [ ] docs
  - after: api
- [ ] callers
  - group: API
  - [ ] header
- [ ] docs
)"),
              ElementsAre("header@API", "callers<header@API", "docs<callers<header", "docs-2"));
}

TEST(Checklist, AMistakeIsRefusedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "has no open item. Add"},
      {"- [x] a\n", "has no open item, and 1 done"},
      {"- [x] a\n  - id: x\n- [ ] b\n  - id: X\n", "line 3: the id 'X' is also that of line 1"},
      {"\n- [ ] a\n  - after: z\n", "line 2: this item comes after 'z'"},
      {"- [ ] a\n  - id: a\n  - after: a\n", "start: a after a."},
      {"- [ ] x\n  - after: a\n- [ ] a\n  - id: a\n  - [ ] b\n    - after: a\n",
       "line 3: these form a cycle, so none could start: a after b after a."},
      {"- [ ] a\n  - id: a\n  - group: g\n- [ ] b\n  - id: b\n  - after: a\n"
       "- [ ] c\n  - after: b\n  - group: g\n",
       "b after the group g after c after b"},
      {"- [ ] a\n  - id: g\n  - group: g\n", "has an item's id"},
      {"- [ ] a\n  - check: `x`\n  - check: `y`\n", "line 3: this item has a second `check:`"},
      {"- [ ] a\n  - id: or `x`\n", "line 2: `id:` needs one value"},
      {"1. [ ] a\n  - check: `x`\n",
       "line 2: this `check:` is not inside the item of line 1. Indent it by 3"},
      {"- [ ] a\n - note\n - after: b\n", "line 3: this `after:` is not inside"},
      {"- [ ] a\n  1. [ ] b\n    - exec: `x`\n", "not inside the item of line 2. Indent it by 5"},
      {"- [ ] a\n  - exec: `fix {file}`\n", "has no {file}"},
      {"- [ ] a\n- [ ] caf\xe9\n", "line 2: this is not UTF-8"},
      {std::string("\xff\xfe-\0 \0", 6), "line 1: this is not UTF-8"},
      {"- [ ] " + std::string(limits::prompt_bytes, 'a'), "line 1: this item is over 256 KiB"},
      {repeated("> ", 100'000) + "- [ ] a", "line 1: it is indented by over"},
      {std::string(limits::plan_bytes + 1, ' '), "over 16 MiB"},
      {repeated("- [ ] a\n", limits::tasks_per_run + 1), "at most 1,000,000 items"}};
  for (const auto& [text, expected] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(expected));
}

TEST(Checklist, TickingAnyItemChangesThatOneCharacter) {
  const Texts starts{"- ", "* ", "1. ", "  - ", "\t- ", "> - ", "    + ", "-\t", "- - ", ""};
  const Texts middles{"[ ] ", "[ ] ", "[x] ", "[X]\t", "[ ]", "id: ", "```", "# ", ""};
  const Texts titles{"é one", "two [x]", "two [x]", "", "a | b", "---"};
  const Texts endings{"\n", "\n", "\r\n", "\n\n", "\r"};
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed): it must repeat.
  const auto any = [&](const Texts& texts) { return texts[random() % texts.size()]; };
  std::size_t ticks = 0;
  for (int round = 0; round < 400; ++round) {
    std::string text = round % 2 == 0 ? "" : "\uFEFF";
    for (int line = 0; line < 8; ++line) {
      for (const auto* part : {&starts, &middles, &titles, &endings}) text += any(*part);
    }
    const auto plan = read_plan(text, "plan.md");
    for (const auto& entry : plan.entries) {
      if (entry.done) continue;
      auto expected = text;
      ASSERT_EQ(text.substr(entry.mark.offset - 1, 3), "[ ]") << text;
      expected[entry.mark.offset] = 'x';
      ASSERT_EQ(ticked(plan, entry.key), expected);
      const auto again = read_plan(expected, "plan.md");
      ASSERT_TRUE(std::ranges::equal(plan.entries, again.entries, [&](auto& was, auto& is) {
        return is.key == was.key && is.done == (was.done || was.key == entry.key);
      })) << text;
      ++ticks;
    }
  }
  EXPECT_GT(ticks, 200);
}

TEST(Checklist, WhatIsWrittenReadsBackTheSameWhateverItHolds) {
  const Texts pieces{"word", " ",  "\n",    "\n\n", "`",       "```",          "- [ ] x", "> ",
                     "<!--", "\t", "[a]: ", "# é",  "- id: z", "- gate: `no`", "    ",    "---"};
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed): it must repeat.
  const auto text = [&] {
    std::string made;
    for (auto n = random() % 8; n > 0; --n) made += pieces[random() % pieces.size()];
    return std::string(trimmed(made));
  };
  for (int round = 0; round < 300; ++round) {
    const Texts gates{"g" + text()};
    std::vector<PlanEntry> entries;
    entries.reserve(3);
    for (int i = 0; i < 3; ++i) {
      entries.push_back({.title = "t" + headline(text(), 50),
                         .details = text(),
                         .id = fmt::format("n{}", i),
                         .after = Texts(random() % 3, "n0"),
                         .check = text(),
                         .exec = text(),
                         .group = random() % 2 == 0 ? "" : "g"});
    }
    const auto written = checklist_of(text(), gates, entries);
    const auto plan = read_plan(written, "plan.md");

    ASSERT_EQ(plan.mistake, "") << written;
    ASSERT_EQ(plan.gates, gates) << written;
    ASSERT_TRUE(std::ranges::equal(entries, plan.entries, [](const auto& a, const auto& b) {
      return std::tie(a.title, a.id, a.after, a.check, a.exec, a.group) ==
                 std::tie(b.title, b.id, b.after, b.check, b.exec, b.group) &&
             b.details.find(a.details) != std::string::npos && !b.parent;
    })) << written;
  }
}

constexpr const char* prd = R"({
  "project": "Shop", "passes": false, "description": "Sell {things}",
  "userStories": [
    {"id": "US-1", "title": "Later", "priority": 10, "notes": "\"passes\": false", "passes": false},
    {"id": "US-2", "title": "Done", "priority": 1, "passes": true},
    {"id": "US-3", "title": "First", "description": "As a buyer", "priority": 2,
     "acceptanceCriteria": ["Shows tax", "Typecheck passes"], "dependsOn": ["US-2"],
     "extra": {"passes": true}, "passes" :	false }
  ]
})";

TEST(Prd, StoriesRunByPriorityWithAllThatTheySay) {
  const auto items = items_of(prd);

  ASSERT_THAT(graph_of(items), ElementsAre("US-3", "US-1"));
  EXPECT_THAT(items[0].brief, AllOf(StartsWith("First\nAs a buyer"), HasSubstr("Sell {things}"),
                                    HasSubstr("- Shows tax\n- Typecheck passes")));
}

TEST(Prd, OtherLoopsSpellingsAreRead) {
  EXPECT_THAT(graph_of(R"([{"description": "Log in", "steps": ["a"], "passes": false}])"),
              ElementsAre("log-in"));
  EXPECT_THAT(graph_of("\uFEFF"
                       R"({"Stories": [
      {"id": 1, "name": "a", "priority": "low", "status": "pending"},
      {"id": 2, "name": "b", "priority": "High", "depends_on": [4]},
      {"id": 3, "name": "c", "status": "done"},
      {"id": 4, "name": "d"},
      {"id": 5, "name": "e", "priority": "P0"}]})"),
              ElementsAre("5", "1", "4", "2<4"));
}

TEST(Prd, OtherWordsForDoneForPriorityAndForWaitingAreRead) {
  const std::string text = R"([
      {"id": 1, "title": "a", "completed": true}, {"id": 2, "title": "a", "done": true},
      {"id": 3, "title": "a", "status": "passed"}, {"id": 4, "title": "a", "status": "Cancelled"},
      {"id": 5, "title": "a", "priority": "n/a", "passes": false, "done": true},
      {"id": 6, "title": "a", "priority": "low", "done": false},
      {"id": 7, "title": "a", "priority": "normal", "done": "when it works"},
      {"id": 8, "title": "a", "priority": "urgent"},
      {"id": 9, "title": "a", "priority": "highest", "after": [], "dependsOn": [7]}])";
  const auto plan = read_plan(text, "prd.json");

  EXPECT_THAT(graph_of(text), ElementsAre("8", "7", "9<7", "6", "5"));
  EXPECT_THAT(plan.notes, ElementsAre(StartsWith("line 4: this story goes last")));
  EXPECT_EQ(ticked(plan, plan.entries[5].key), replace_all(text, "false}", "true}"));
}

TEST(Prd, ATickChangesOnlyPasses) {
  const auto plan = read_plan(prd, "prd.json");
  EXPECT_EQ(ticked(plan, plan.entries[0].key), replace_all(prd, "false},", "true},"));
  EXPECT_EQ(ticked(plan, plan.entries[2].key), replace_all(prd, "\tfalse", "\ttrue"));

  const auto bare = read_plan(R"([{"title": "a"}])", "prd.json");
  EXPECT_EQ(ticked(bare, bare.entries[0].key), R"([{"passes": true, "title": "a"}])");
}

TEST(Prd, AMistakeIsRefusedWithItsLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {replace_all(prd, "true},", "true}"), "plan, line 6: this is not valid JSON: syntax error"},
      {replace_all(prd, "US-3", "US-1"), "line 6: the id 'US-1' is also that of line 4"},
      {replace_all(prd, "true},", "\"yes\"},"), "line 5: `passes`"},
      {replace_all(prd, "[\"US-2\"]", "[\"US-3\"]"), "cycle"},
      {R"({"userStories": []})", "has no open item"},
      {R"({"userStories": {}})", "needs a list like"},
      {"{\"userStories\": [{\"title\": \"a\"},\n\n\"b\"]}", "line 3: a story is an object"},
      {R"([{"title": "a", "check": ["x", "y"]}])", "`check` in this story must be one command"},
      {R"([{"title": "a", "check": true}])", "`check` in this story"},
      {R"([{"title": "a", "check": "true\u0000; false"}])", "`check` in this story"},
      {R"([{"id": "a"}])", "needs a `title`"},
      {R"([{"priority": 1e999}])", "too large"},
      {"[{\"a\":" + repeated("[", 50'000) + repeated("]", 50'000) + "}]", "nested over"}};
  for (const auto& [text, expected] : cases) EXPECT_THAT(refusal_of(text), HasSubstr(expected));
}

class Ticks : public testing::Test {
 protected:
  CommitId with_plan(const std::string& text) {
    scratch.write(path, text);
    return scratch.commit();
  }

  // The plan once the task for the first item, which made `theirs` of `base`, has landed on `top`.
  std::string landed(const std::string& base, const std::string& theirs, const std::string& top) {
    const PlanTick tick{path, read_plan(base, path).entries[0].key, with_plan(base),
                        with_plan(theirs), with_plan(top)};
    const auto tree = with_plan_ticked(repository, tick.theirs.text, tick);
    return tree ? repository.read_blob(*tree + ":" + path) : "a clash";
  }

  std::string path = "docs/[my] plan";
  ScratchRepository scratch;
  Repository repository = scratch.repository();
};

TEST_F(Ticks, OnlyTheTasksOwnItemIsTickedWhateverItTickedItself) {
  const std::string base = "- [ ] a\r\n- [ ] b\r\n- [ ] c\r\n- [x] d";
  const std::string top = "- [ ] a\r\n- [x] b\r\n- [ ] c\r\n- [x] d";
  const std::string expected = "- [x] a\r\n- [x] b\r\n- [ ] c\r\n- [x] d";
  EXPECT_EQ(landed(base, base, top), expected);
  EXPECT_EQ(landed(base, "- [X] a\r\n- [ ] b\r\n- [x] c\r\n- [ ] d", top), expected);
}

TEST_F(Ticks, ItemsAndNotesThatTwoTasksAddAtOnePlaceAreAllKept) {
  EXPECT_EQ(landed("- [ ] a\n- [ ] b\n", "- [x] a\n  a note\n- [ ] b\n- [x] mine\n",
                   "- [ ] a\n- [x] b\n- [ ] theirs\n"),
            "- [x] a\n  a note\n- [x] b\n- [ ] theirs\n- [ ] mine\n");
}

TEST_F(Ticks, AnEditThatLoosensThePlanBringsOnlyItsNewItems) {
  const std::string base = "- gate: `g`\n- [ ] alpha\n- [ ] beta\n  - check: `c`\n";
  const auto expected = replace_all(base, "[ ] alpha", "[x] alpha") + "- [ ] new\n";
  for (const auto& loosened :
       {replace_all(base, "`g`", "`true`"), replace_all(base, "  - check: `c`\n", ""),
        replace_all(base, "alpha", "~~alpha~~ (done)"), base + "  - exec: `true`\n",
        std::string()}) {
    EXPECT_EQ(landed(base, loosened + "- [ ] new\n", base), expected) << loosened;
  }
}

TEST_F(Ticks, TwoChangesToOneSentenceClash) {
  EXPECT_EQ(landed("old\n- [ ] a\n", "mine\n- [ ] a\n", "theirs\n- [ ] a\n"), "a clash");
}

TEST_F(Ticks, AnUpdateKeepsTheTicksOfBothSidesAndAllTheUsersEdits) {
  const auto updated = [&](const std::string& theirs) -> std::string {
    const PlanTick tick{path, "", with_plan("old\n- [ ] a\n- [ ] b\n- [ ] c\n- [x] d\n"),
                        with_plan(theirs), with_plan("new\n- [x] a\n- [ ] b\n- [ ] c\n- [x] d\n")};
    const auto tree = with_plan_updated(repository, tick.top.text, tick);
    return tree ? repository.read_blob(*tree + ":" + path) : "a clash";
  };
  EXPECT_EQ(updated("old\n- [ ] a\n- [ ] bee\n- [x] c\n- [ ] d\n"),
            "new\n- [x] a\n- [ ] bee\n- [x] c\n- [ ] d\n");
  EXPECT_EQ(updated("mine\n- [ ] a\n- [ ] b\n- [ ] c\n- [x] d\n"), "a clash");
}

TEST_F(Ticks, AnAddedItemThatCannotRunCostsOnlyThoseThatWaitForIt) {
  const auto since = with_plan("- [x] a\n");
  const auto now = with_plan(
      "- [x] a\n- [ ] ring\n  - id: ring\n  - after: ring\n- [ ] bad\n  - id: bad\n"
      "  - check: `cat {file}`\n- [ ] next\n  - after: bad\n- [ ] good\n");
  Texts flaws;
  for (const auto& item :
       list_items(repository, {.commit = now, .source = {.plan = PlanFile{path}}, .since = since})
           .items) {
    flaws.push_back(item.title + ": " + item.errors);
  }
  EXPECT_THAT(flaws, ElementsAre(HasSubstr("{file}"), StartsWith("next: it comes after"),
                                 "good: ", HasSubstr("cycle")));
}

TEST_F(Ticks, APrdStaysValidJson) {
  const std::string a = "[\n {\"title\": \"a\", \"passes\": false}";
  const std::string done = replace_all(a, "false", "true");
  EXPECT_EQ(landed(a + "\n]", "[{", a + "\n]"), done + "\n]");
  EXPECT_EQ(
      landed(a + "\n]", done + ",\n {\"title\": \"mine\"}\n]", a + ",\n {\"title\": \"b\"}\n]"),
      done + ",\n {\"title\": \"b\"},\n {\"title\": \"mine\"}\n]");
}

TEST_F(Ticks, OnlyAddedItemsAreListedAgainAndTheyLoosenNothing) {
  const auto since = with_plan("- [ ] same\n- [ ] b\n  - id: b\n");
  const auto now = with_plan(
      "- [x] same\n- [ ] b\n  - id: b\n- [ ] same\n- [ ] new\n  - id: new\n  - after: b, unknown\n"
      "  - exec: `true`\n  - group: g\n  - check: `c`\n");
  const Source source{.plan = PlanFile{path}};
  const auto list = list_items(repository, {.commit = now, .source = source, .since = since});

  ASSERT_THAT(graph_of(list.items), ElementsAre(StartsWith("same-"), "new<b"));
  EXPECT_EQ(list.items[1].exec, "");
  EXPECT_EQ(list.items[1].check, "c");
  EXPECT_THAT(list_items(repository, {.commit = now, .source = source, .since = now}).items,
              IsEmpty());
}

}  // namespace
}  // namespace afresh
