#include "worker/agent/file_tools.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <array>
#include <random>

#include "common/text/text.h"
#include "worker/agent/refusal.h"
#include "worker/agent/text_edit.h"

namespace afresh {
namespace {

using testing::HasSubstr;

auto refused_with(const std::string& words) {
  return testing::ThrowsMessage<Refusal>(HasSubstr(words));
}

TEST(Edit, NewTextTakesTheFilesEncodingAndLineEndings) {
  EXPECT_EQ(edited("caf\xe9\r\nb\r\nc", "café\nb", "thé\nà\nb"), "th\xe9\r\n\xe0\r\nb\r\nc");
  EXPECT_EQ(edited("a\r\nb", "b", "b\nc"), "a\r\nb\r\nc");
  EXPECT_EQ(edited("a\r\nb\r\n", "a\r\nb", "x\r\ny"), "x\r\ny\r\n");
  EXPECT_EQ(edited("é \xff", "é", "è"), "è \xff");
  EXPECT_THAT([] { edited("caf\xe9", "caf", "☕"); }, refused_with("Latin-1"));
}

TEST(Edit, SaysWhereTheTextIsWhenItIsMissingOrAmbiguous) {
  EXPECT_THAT([] { edited("a\n\tif x:\n\t\ty\n", "  if x:\n    y", "z"); },
              refused_with("From line 2 the file has:\n\tif x:\n\t\ty"));
  EXPECT_THAT([] { edited("x\ny\nx\n", "x", "z"); }, refused_with("lines 1, 3"));
  EXPECT_THAT([] { edited("aaa", "aa", "b"); }, refused_with("more than once"));
  EXPECT_THAT([] { edited("a", "q", "b"); }, refused_with("not in the file"));
  EXPECT_THAT([] { edited("a", "", "b"); }, refused_with("empty"));
}

TEST(Edit, KeepsEveryOtherByteEvenOfTheContextThatWasQuoted) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    std::mt19937 random(seed);
    const auto noise = [&] {
      constexpr std::array pieces{"a", " ", "\n", "\r\n", "\rb", "\xe9", "é", "☕", "\xff"};
      std::string bytes;
      for (auto count = random() % 8; count > 0; --count)
        bytes += pieces.at(random() % pieces.size());
      return bytes;
    };
    const std::array parts{noise(), noise(), noise(), noise()};
    const auto quoted = [&](const char* word) { return parts[1] + word + parts[2]; };
    const auto file = [&](const char* word) { return parts[0] + quoted(word) + parts[3]; };
    ASSERT_EQ(edited(file("OLD"), as_model_sees(quoted("OLD")), as_model_sees(quoted("NEWER"))),
              file("NEWER"))
        << "seed " << seed;
  }
}

struct Files : testing::Test {
  Files() {
    fs::create_directories(workspace / ".git");
    write_file(outside / "theirs", "theirs");
  }

  TemporaryFolder folder;
  fs::path outside = folder.path();
  fs::path workspace = outside / "work";
  FileTools tools{workspace, Secrets(Environment{{"AFRESH_API_KEY", "sk-fake-0123456789"}})};
};

TEST_F(Files, NothingOutsideTheWorkspaceOrInGitIsReached) {
  fs::create_symlink(outside, workspace / "out");
  fs::create_symlink(outside / "new", workspace / "dangling");
  fs::create_symlink(".git", workspace / "git");
  write_file(workspace / ".git/config", "theirs");
  for (const std::string& path :
       std::vector<std::string>{outside / "theirs", "../theirs", "../work2/x", "out/theirs",
                                "out/new", "dangling", "missing/../out/theirs",
                                "missing/../../theirs", ".git/config", "git/config", "a/.git"}) {
    EXPECT_THROW((void)tools.read(path, {}, 1000), Refusal) << path;
    EXPECT_THROW((void)tools.edit(path, "theirs", "mine"), Refusal) << path;
    EXPECT_THROW((void)tools.write(path, "mine"), Refusal) << path;
  }
  EXPECT_EQ(read_file(outside / "theirs"), "theirs");
  EXPECT_FALSE(fs::exists(outside / "new"));
}

TEST_F(Files, AnyPathThatStaysInsideWorks) {
  EXPECT_EQ(tools.write("a b/-rf", "one"), "Wrote 3 bytes to a b/-rf.");
  fs::create_symlink("a b", workspace / "link");
  EXPECT_EQ(tools.read("link/-rf", {}, 1000), "one");
  EXPECT_EQ(tools.read(workspace / "a b/../a b/-rf", {}, 1000), "one");
}

TEST_F(Files, WhatIsNotASmallTextFileIsRefusedWithTheReason) {
  ASSERT_EQ(::mkfifo((workspace / "pipe").c_str(), 0600), 0);
  write_file(workspace / "binary", std::string(4, '\0'));
  write_file(workspace / "huge", "");
  fs::resize_file(workspace / "huge", std::uintmax_t{1} << 33U);
  const auto reading = [&](const char* path) {
    return [=, this] { (void)tools.read(path, {}, 1000); };
  };
  EXPECT_THAT(reading("pipe"), refused_with("not a plain file"));
  EXPECT_THAT([&] { (void)tools.write("pipe", "x"); }, refused_with("not a plain file"));
  EXPECT_THAT(reading("binary"), refused_with("binary"));
  EXPECT_THAT(reading("huge"), refused_with("MiB"));
  EXPECT_THAT(reading("."), refused_with("folder"));
  EXPECT_THAT(reading("absent"), refused_with("No such file"));
}

TEST_F(Files, EditKeepsTheMode) {
  write_file(workspace / "run", "old");
  fs::permissions(workspace / "run", fs::perms::owner_all);
  EXPECT_EQ(tools.edit("run", "old", "new"), "Edited run.");
  EXPECT_EQ(read_file(workspace / "run"), "new");
  EXPECT_EQ(fs::status(workspace / "run").permissions(), fs::perms::owner_all);
}

TEST_F(Files, ReadGivesWholeLinesAndSaysWhereToGoOn) {
  write_file(workspace / "short", "one\r\ntwo\r\ncaf\xe9");
  EXPECT_EQ(tools.read("short", {2, 1}, 1000), "two\n[lines 2-2 of 3; read on with offset 3]");
  EXPECT_EQ(tools.read("short", {3, 9}, 1000), "café");
  EXPECT_THAT([&] { (void)tools.read("short", {4, 0}, 1000); }, refused_with("only 3 lines"));

  write_file(workspace / "long", replace_all(std::string(1000, '\n'), "\n", "a line\n"));
  const auto page = tools.read("long", {}, 200);
  EXPECT_LE(estimate_tokens(page), 200U);
  EXPECT_THAT(page, HasSubstr("a line\n[lines 1-"));
}

TEST_F(Files, CuttingALongLineLeavesNoPartOfAKey) {
  write_file(workspace / "keys", replace_all(std::string(500, '.'), ".", "sk-fake-0123456789"));
  EXPECT_THAT(tools.read("keys", {}, 200), testing::Not(testing::ContainsRegex("[0-9f]")));
}

}  // namespace
}  // namespace afresh
