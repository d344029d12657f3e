#include "common/text/file_placeholder.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "common/process/process.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// Each prints its file's name between < and >, and would print more if that were not one word.
constexpr std::array scripts{
    R"(printf '<%s>' {file})",
    R"(printf '<%s>' '{file}')",
    R"(printf '<%s>' "{file}")",
    R"(printf '<%s>' $'{file}')",
    R"(printf %s '<{file}'">")",
    R"(: \' "it's" '"' $'\''; printf '<%s>' {file})",
    R"x(printf %s "$(printf '<%s>' {file})")x",
    R"x(printf %s "$( (:); printf '<%s>' "{file}")")x",
    R"x(printf %s "$(:)<{file}>")x",
    R"(printf %s "`printf '<%s>' '{file}'`")",
    R"(sh -c 'printf "<%s>" {file}')",
    R"(sh -c 'printf "<%s>" "{file}"')",
    R"(sh -c "printf '<%s>' '{file}'")",
    R"(/bin/sh -ec "printf '<%s>' \"{file}\"")",
    R"(env bash -euo pipefail -c "printf '<%s>' {file}")",
    R"(bash -c 'sh -c "printf \"<%s>\" {file}"')",
    R"(sh -c 'printf "<%s>" "$1"' sh {file})",
    R"(eval "printf '<%s>' {file}")",
    "# it's a comment\nprintf '<%s>' {file}",
    ": $((1 << 2))\nprintf '<%s>' {file}",
    ": <<'END'\nit's\nEND\nprintf '<%s>' {file}",
    "head -c -1 <<END\n<{file}>\nEND",
};

std::string output_of(const std::string& script, const std::string& file) {
  const TemporaryFolder folder;
  return run_program({.words = {"bash", "-c", script},
                      .directory = folder.path(),
                      .environment = {{std::string(file_variable), file_argument(file)}},
                      .merge_errors = true})
      .output;
}

void expect_one_word(const std::string& script, const std::string& file) {
  const Command command{script, file};
  const auto expected = "<" + file_argument(file) + ">";
  EXPECT_EQ(output_of(script_of(command), file), expected) << script_of(command);
  // Backquotes strip a layer of backslashes from a name that is written in.
  if (script.find('`') != std::string::npos) return;
  EXPECT_EQ(output_of(display(command), ""), expected) << display(command);
}

TEST(FilePlaceholder, AnAwkwardNameIsOneWordHoweverItIsQuoted) {
  for (const auto* script : scripts) {
    for (const auto* file : {"a b.txt", "-rf", "$(x).py", "it's.md", "two\nlines", "{file}"}) {
      expect_one_word(script, file);
    }
  }
}

TEST(FilePlaceholder, ARandomNameIsOneWordHoweverItIsQuoted) {
  constexpr std::string_view alphabet = "ab -'\"\\$`(){}[]*?~#!&|;<>=,\n\t\xc3\xff";
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must be repeatable.
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    std::string file(1 + random() % 8, ' ');
    for (auto& c : file) c = alphabet[random() % alphabet.size()];
    expect_one_word(scripts.at(random() % scripts.size()), file);
    EXPECT_EQ(output_of("printf '<%s>' " + shell_quoted(file), ""), "<" + file + ">");
  }
}

TEST(FilePlaceholder, ANameThatLooksLikeAnOptionGetsAFolder) {
  EXPECT_EQ(file_argument("-rf"), "./-rf");
  EXPECT_EQ(file_argument("src/-rf"), "src/-rf");
}

TEST(FilePlaceholder, WhatIsNoPlaceholderIsLeftAlone) {
  EXPECT_EQ(script_of({"cat {file}", ""}), "cat {file}");
  const std::string script = R"(echo ${file} "${file}" \{file}; sh -c 'echo ${file}')";
  EXPECT_EQ(script_of({script, "a"}), script);
}

TEST(FilePlaceholder, AShellThatLostTheVariableRunsNothing) {
  const auto script = script_of({"env -i sh -c 'echo ran {file}' 2>/dev/null || echo failed", "a"});
  EXPECT_EQ(output_of(script, "a"), "failed\n");
}

TEST(FilePlaceholder, ADisplayedCommandHasNoNeedlessQuotes) {
  EXPECT_EQ(display({"cat {file} '{file}'", "src/a.py"}), "cat src/a.py 'src/a.py'");
  EXPECT_EQ(display({"cat {file} \"{file}\"", "a b"}), "cat 'a b' \"a b\"");
}

TEST(FilePlaceholder, AnUnfinishedOrEndlesslyNestedScriptIsStillRead) {
  for (const auto* tail : {"'", "\"$(", "\\", "<<", "`", "<<A\n"}) {
    EXPECT_EQ(display({std::string("cat {file} ") + tail, "a"}), std::string("cat a ") + tail);
  }
  const auto nested = replace_all(std::string(50'000, '('), "(", "\"$(");
  EXPECT_EQ(display({"{file} " + nested, "a"}), "a " + nested);
}

}  // namespace
}  // namespace afresh
