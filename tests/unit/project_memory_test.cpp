#include "worker/memory/project_memory.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <random>

#include "common/errors.h"
#include "common/text/text.h"
#include "tests/support/scratch_repository.h"
#include "worker/memory/memory_fit.h"
#include "worker/memory/rule_text.h"

namespace afresh {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::ThrowsMessage;

std::size_t count_of(std::string_view text, std::string_view part) {
  return (text.size() - replace_all(text, part, "").size()) / part.size();
}

std::string prose(std::string_view word, std::size_t lines) {
  std::string text;
  for (std::size_t n = 0; n < lines; ++n)
    text += fmt::format("{} is the rule of this line\n", word);
  return text;
}

struct Instructions : testing::Test {
  void write(const fs::path& name, std::string_view text) const { project.write(name, text); }

  [[nodiscard]] std::string opening(std::size_t budget = 20'000) const {
    return ProjectMemory(project.path(), budget).opening(task);
  }

  [[nodiscard]] std::vector<std::string> notes_at_start(std::uint32_t ceiling) const {
    return require_memory_fits(project.repository(),
                               {.prompt = task.brief,
                                .base = project.commit(),
                                .settings = {.model = Model{.context_ceiling = ceiling}}});
  }

  ScratchRepository project;
  TaskOrder task{.brief = "Mend the build."};
};

TEST_F(Instructions, AreEmptyForAProjectThatHasNone) {
  write("README.md", "Hello.");
  EXPECT_EQ(opening(), "");
  EXPECT_THAT(notes_at_start(8000), IsEmpty());
}

TEST_F(Instructions, ThatOnlyAStandInHasNoRoomForAreNamedWithIt) {
  write("AGENTS.md", prose("This", 300));
  RunSpec spec{.base = project.commit(),
               .settings = {.model = Model{.name = "a/big", .context_ceiling = 80'000}}};
  EXPECT_THAT(require_memory_fits(project.repository(), spec), IsEmpty());
  spec.settings.fallback_model = Model{.name = "a/small", .context_ceiling = 4000};
  EXPECT_THAT(require_memory_fits(project.repository(), spec),
              ElementsAre(AllOf(HasSubstr("a/small"), HasSubstr("AGENTS.md"))));
}

TEST_F(Instructions, ComeFromEveryToolsFilesHoweverTheyWereSaved) {
  const std::vector<std::string> files{
      "agents.MD",      "CLAUDE.md",           ".claude/CLAUDE.md",       ".cursorrules",
      ".clinerules",    ".continuerules",      ".openhands_instructions", ".claude/rules/deep/a.md",
      "Conventions.md", ".continue/rules/b.md"};
  for (const auto& file : files) write(file, "\uFEFF\r\nOne.\r\nObey " + file + "!\r\n");
  const auto text = opening();
  for (const auto& file : files) EXPECT_EQ(count_of(text, "\nOne.\nObey " + file + "!"), 1) << file;
  EXPECT_THAT(text, AllOf(Not(HasSubstr("\r")), Not(HasSubstr("\uFEFF"))));
}

TEST_F(Instructions, AFolderThatIsNotReadToItsEndIsNamed) {
  for (int n = 0; n < 500; ++n) write(fmt::format("specs/{}.md", n), "# Topic");
  EXPECT_THAT(notes_at_start(8000), IsEmpty());
  write("specs/last.md", "# Topic");
  EXPECT_THAT(notes_at_start(8000), ElementsAre(HasSubstr("first 500 files of specs")));
}

TEST_F(Instructions, AnOverrideReplacesAgentsMd) {
  write("AGENTS.md", "Old way.");
  write("AGENTS.override.md", "New way.");
  EXPECT_THAT(opening(), AllOf(HasSubstr("New way."), Not(HasSubstr("Old way."))));
}

TEST_F(Instructions, AreNotSentTwiceThroughALinkACopyOrAnImport) {
  write("AGENTS.md", "# For agents\nUse tabs.\nRun make.");
  fs::create_symlink("AGENTS.md", project.path() / "CLAUDE.md");
  write(".cursorrules", "# For Cursor\r\n\r\nUse tabs.\r\nRun make.\r\n");
  write(".clinerules/a.md", "See @../AGENTS.md");
  write("CONVENTIONS.md", "Run make.");
  const auto text = opening();
  EXPECT_EQ(count_of(text, "Use tabs."), 1);
  EXPECT_EQ(count_of(text, "Run make."), 1);
}

TEST_F(Instructions, ImportsGoFourHopsAndACycleEnds) {
  write("CLAUDE.md", "Root. See @docs/my_1.md.\n`@no.md` and me@no.md\n```\n@no.md\n```\n");
  write("no.md", "Never.");
  for (int n = 1; n <= 5; ++n) {
    write(fmt::format("docs/my_{}.md", n),
          fmt::format("Hop {}! (@my_{}.md) @../CLAUDE.md @my_1.md", n, n + 1));
  }
  const auto text = opening();
  for (const auto* once : {"Root.", "Hop 1!", "Hop 4!"}) EXPECT_EQ(count_of(text, once), 1) << once;
  EXPECT_THAT(text, AllOf(Not(HasSubstr("Hop 5!")), Not(HasSubstr("Never."))));
}

TEST_F(Instructions, NoImportOrLinkLeavesTheRepository) {
  const TemporaryFolder outside;
  const auto file = outside.path() / "AGENTS.md";
  write_file(file, "Outside.");
  const auto up = file.lexically_relative(project.path());
  write("AGENTS.md", fmt::format("Inside. @{} @{} @out/AGENTS.md @.git/HEAD @round @pipe",
                                 file.string(), up.string()));
  fs::create_symlink(file, project.path() / "CLAUDE.md");
  fs::create_symlink(up, project.path() / ".cursorrules");
  fs::create_symlink("round", project.path() / "round");
  for (const auto* name : {"out", "specs", ".clinerules"}) {
    fs::create_directory_symlink(up.parent_path(), project.path() / name);
  }
  EXPECT_THAT(notes_at_start(8000), IsEmpty());
  ASSERT_EQ(mkfifo((project.path() / "pipe").c_str(), 0600), 0);

  ProjectMemory memory(project.path(), 20'000);
  EXPECT_THAT(memory.opening(task),
              AllOf(HasSubstr("Inside."), Not(HasSubstr("Outside.")), Not(HasSubstr("refs/"))));
  for (const auto& path : {fs::path("out/x"), outside.path() / "x", up.parent_path() / "x"}) {
    EXPECT_EQ(memory.on_touch(path.string(), 1000), "") << path;
  }
}

TEST_F(Instructions, NestedOnesComeWithTheTasksFilesOrAtTheFirstTouch) {
  for (const auto* folder : {"a", "a/b", "c", "d", "e", "f"}) {
    write(fs::path(folder) / "AGENTS.md", fmt::format("Rule of {}.", folder));
  }
  write("docs/agents.md", "A page about agents.");
  task.file = "a/b/new.c";
  task.more_files = {"c"};
  ProjectMemory memory(project.path(), 20'000);
  const auto text = memory.opening(task);
  EXPECT_LT(text.find("Rule of a."), text.find("Rule of a/b."));
  EXPECT_THAT(text, AllOf(HasSubstr("Rule of a/b."), HasSubstr("Rule of c."),
                          Not(HasSubstr("Rule of d."))));

  EXPECT_EQ(memory.on_touch((project.path() / "d/x.c").string(), 10), "") << "no room yet";
  EXPECT_THAT(memory.on_touch("a/y.c", 1000), HasSubstr("## d/AGENTS.md, for d/\nRule of d."));
  EXPECT_EQ(memory.on_touch("./d/z.c", 1000), "");
  EXPECT_EQ(memory.on_touch("docs/x.md", 1000), "");
  EXPECT_EQ(memory.on_touch("f/AGENTS.md", 1000), "") << "the agent has just read it";
  EXPECT_THAT(memory.on_command("grep -n x 'e'/*.c | head", 1000), HasSubstr("Rule of e."));
}

TEST_F(Instructions, TheSameRuleInAnotherFolderIsPointedAt) {
  write("a/AGENTS.md", "Use tabs.");
  write("b/AGENTS.md", "Use tabs.");
  task.file = "a/x";
  task.more_files = {"b/x"};
  EXPECT_THAT(opening(), HasSubstr("for b/\nThe same as in a/AGENTS.md"));
}

TEST_F(Instructions, CursorsFourKindsOfRule) {
  write(".cursor/rules/a.mdc", "---\ndescription:\nglobs: *.x\nalwaysApply: true\n---\nAlways.");
  write(".cursor/rules/b.mdc", "---\nglobs: *.ts, !*.d.ts\nalwaysApply: false\n---\nTyped.");
  write(".cursor/rules/c.mdc", "---\ndescription: \"How to: deploy\"\nglobs:\n---\nAsked for.");
  write(".cursor/rules/by-hand.mdc", "---\ndescription:\nglobs:\nalwaysApply: false\n---\nManual.");
  write("web/.cursor/rules/d.mdc", "---\nglobs: ui/*.css\n---\nStyled.");
  ProjectMemory memory(project.path(), 20'000);
  EXPECT_THAT(memory.opening(task),
              AllOf(HasSubstr("Always."), HasSubstr("- .cursor/rules/c.mdc: How to: deploy"),
                    Not(HasSubstr("Typed.")), Not(HasSubstr("Asked for.")),
                    Not(HasSubstr("Manual.")), Not(HasSubstr("alwaysApply"))));
  EXPECT_EQ(memory.on_touch("src/a.d.ts", 1000), "");
  EXPECT_THAT(memory.on_touch("src/a.ts", 1000), HasSubstr("Typed."));
  EXPECT_EQ(memory.on_touch("web/a.css", 1000) + memory.on_touch("ui/a.css", 1000), "");
  EXPECT_THAT(memory.on_touch("web/ui/a.css", 1000), HasSubstr("Styled."));
  task.brief = "Follow @by-hand.";
  EXPECT_THAT(opening(), HasSubstr("Manual."));
}

TEST_F(Instructions, ClinesFolderHoldsRulesWithAndWithoutPaths) {
  write(".clinerules/01.md", "First.");
  write(".clinerules/02.txt", "---\npaths:\n  - \"db/**\"\n---\nOf the database.");
  write(".clinerules/workflows/release.md", "A workflow.");
  EXPECT_THAT(opening(),
              AllOf(HasSubstr("First."), Not(HasSubstr("database")), Not(HasSubstr("workflow"))));
  task.file = "db/deep/a.sql";
  EXPECT_THAT(opening(), HasSubstr("Of the database."));
}

TEST_F(Instructions, SpecsAndSkillsAreOnlyIndexed) {
  write("specs/login.md", "\n# Users sign in\nDetail.");
  write("specs/pay/refund.md", "---\ntitle: Refunds\n---\nDetail.");
  const auto* skill = "---\nname: pdf\ndescription: >-\n  Fill in\n  forms.\n---\nDetail.";
  write(".agents/skills/pdf/SKILL.md", skill);
  write(".claude/skills/pdf/SKILL.md", skill);
  const auto text = opening();
  EXPECT_THAT(text, AllOf(HasSubstr("- specs/login.md: Users sign in"),
                          HasSubstr("- specs/pay/refund.md: Refunds"), Not(HasSubstr("Detail."))));
  EXPECT_EQ(count_of(text, "pdf/SKILL.md: Fill in forms."), 1);
}

TEST_F(Instructions, ALongFileIsCutAndCrowdsOutNeitherTheOthersNorTheSpecs) {
  write("AGENTS.md", prose("this", 2000));
  write("CONVENTIONS.md", "Use tabs.");
  write("specs/a.md", "# Login");
  EXPECT_THAT(opening(2000), AllOf(HasSubstr("of this line\n[Cut short."), HasSubstr("Use tabs."),
                                   HasSubstr("specs/a.md")));
}

TEST_F(Instructions, StayWithinAnyBudget) {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): the test must repeat.
  for (int n = 0; n < 12; ++n) {
    for (const auto* place : {".clinerules/{}.md", "d{}/AGENTS.md", "specs/{}.md",
                              ".claude/skills/{}/SKILL.md", "d{}/.claude/skills/s/SKILL.md"}) {
      const auto path = fmt::format(fmt::runtime(place), n);
      write(path, prose(path + " é", 1 + random() % 60));
    }
  }
  for (int round = 0; round < 40; ++round) {
    const std::size_t budget = random() % (round < 20 ? 400 : 12'000);
    ProjectMemory memory(project.path(), budget);
    auto all = memory.opening(task);
    EXPECT_LE(estimate_tokens(all), opening_budget(budget));
    for (int n = 0; n < 12; ++n) {
      const std::size_t room = random() % 1500;
      const auto more = memory.on_touch(fmt::format("d{}/x", n), room);
      EXPECT_LE(estimate_tokens(more), room);
      if (more.find("is the rule") != std::string::npos) all += more;
    }
    EXPECT_LE(estimate_tokens(all), budget + 100) << "only names may pass the budget";
    EXPECT_EQ(valid_utf8(all), all);
  }
}

TEST_F(Instructions, WhatCannotFitIsNamedBeforeTheRunStarts) {
  write("CLAUDE.md", "@docs/long.md");
  write("docs/long.md", prose("this", 500));
  write("lib/AGENTS.md", prose("that", 5000));
  write(".cursorrules", std::string("\xff\xfeU\0s\0", 6));
  EXPECT_THAT([&] { return notes_at_start(3000); },
              ThrowsMessage<SettingsError>(HasSubstr("docs/long.md opens every context")));
  EXPECT_THAT(notes_at_start(8000),
              ElementsAre(AllOf(HasSubstr("docs/long.md"), HasSubstr("lib/AGENTS.md")),
                          HasSubstr(".cursorrules: not UTF-8")));
  EXPECT_THAT(notes_at_start(80'000).front(), Not(HasSubstr("docs/long.md")));
  task.brief = std::string(72'000, '1');
  EXPECT_THAT(notes_at_start(80'000).front(), HasSubstr("docs/long.md"));
}

TEST(FrontMatter, GlobsAreReadInEverySpelling) {
  for (const auto* field :
       {"globs: *.{c,h},src/**", "globs:\u00A0*.{c,h},\u00A0src/**", "Globs: \"*.{c,h}, src/**\"",
        "globs: ['*.{c,h}', \"src/**\"] # C", "globs:\n- \"*.{c,h}\"\n\n- src/** # all",
        "globs: [\n  \"*.{c,h}\",\n  \"src/**\",\n]"}) {
    const RuleText text(fmt::format("\n--- \n{}\n---\nBody.", field));
    EXPECT_THAT(text.list("globs"), ElementsAre("*.{c,h}", "src/**")) << field;
    EXPECT_EQ(text.body, "Body.");
  }
}

TEST(FrontMatter, HorizontalRulesAreNone) {
  for (const auto* text : {"---\nUse tabs.\n---\nRun make.", "---\nkey: never closed"}) {
    EXPECT_EQ(RuleText(text).body, text);
  }
}

TEST(RuleGlob, MatchesAsEditorsDo) {
  for (const auto* glob : {"*.ts", "**/*.{js,ts}", "src/**", "src/", "./src/*/a.ts", "/src/**/a.*",
                           "src/[id]/*", "{lib,s{rc,x}}/**"}) {
    EXPECT_TRUE(rule_glob_matches(glob, "src/[id]/a.ts")) << glob;
  }
  for (const auto* glob : {"*.tsx", "src/*.ts", "/a.ts", "lib/**", "", "{", "../**"}) {
    EXPECT_FALSE(rule_glob_matches(glob, "src/[id]/a.ts")) << glob;
  }
}

}  // namespace
}  // namespace afresh
