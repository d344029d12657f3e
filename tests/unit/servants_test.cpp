#include "common/git/servants.h"

#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>
#include <random>
#include <set>
#include <thread>

#include "common/process/coprocess.h"
#include "orchestrator/landing/vault.h"
#include "tests/support/eventually.h"
#include "tests/support/scratch_repository.h"

namespace afresh {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Invocation script(std::string text) {
  return {.words = {"sh", "-c", std::move(text)}, .environment = {{"PATH", "/usr/bin:/bin"}}};
}

TEST(Coprocesses, ARequestLargerThanAnyPipeIsAnswered) {
  Coprocess cat(script("exec cat"));
  const std::string bytes(4'000'000, 'x');
  cat.send(bytes + "\nend");
  EXPECT_EQ(cat.read(bytes.size()), bytes);
  EXPECT_EQ(cat.read_until('\n'), "");
  EXPECT_EQ(cat.read(3), "end");
}

TEST(Coprocesses, OneThatEndsGivesItsLastAnswerAndThenSaysWhy) {
  Coprocess brief(script("echo answer; echo complaint >&2; exit 3"));
  EXPECT_EQ(brief.read_until('\n'), "answer");
  try {
    brief.send(std::string(4'000'000, 'x'));
    FAIL() << "it took all that";
  } catch (const Coprocess::Ended& ended) {
    EXPECT_EQ(ended.finished.exit_code, 3);
    EXPECT_EQ(ended.finished.errors, "complaint\n");
  }
}

TEST(Coprocesses, OneOutlivesTheThreadThatMadeIt) {
  std::unique_ptr<Coprocess> cat;
  std::jthread([&] { cat = std::make_unique<Coprocess>(script("exec cat")); }).join();
  cat->send("still here\n");
  EXPECT_EQ(cat->read_until('\n'), "still here");
}

class Servants : public testing::Test {
 protected:
  pid_t who_serves(const std::string& kind = "a") {
    pid_t pid = 0;
    servants->consult(
        kind, [] { return script("while read -r _; do echo $$; done"); },
        [&](Coprocess& servant) {
          servant.send("who\n");
          pid = std::stoi(servant.read_until('\n'));
        });
    return pid;
  }

  [[nodiscard]] Repository own() const { return Repository::own(folder.path() / "git", servants); }

  CommitId send(const CommitId& commit) {
    scratch.repository().write_pack(folder.path() / "pack", {commit}, {});
    own().read_pack(folder.path() / "pack");
    return commit;
  }

  std::shared_ptr<GitServants> servants = std::make_shared<GitServants>();
  TemporaryFolder folder;
  ScratchRepository scratch;
};

TEST_F(Servants, OneServesAgainUntilItDiesOrItsOwnerGoes) {
  const auto first = who_serves();
  EXPECT_EQ(who_serves(), first);
  EXPECT_NE(who_serves("b"), first);
  ::kill(first, SIGKILL);
  ASSERT_TRUE(eventually([&] { return ::kill(first, 0) != 0; }));
  const auto second = who_serves();
  EXPECT_NE(second, first);
  servants.reset();
  EXPECT_NE(::kill(second, 0), 0);
}

TEST_F(Servants, ManyThreadsShareAFew) {
  const auto most = std::thread::hardware_concurrency() + 2;
  std::vector<pid_t> served(std::size_t{4} * most);
  {
    std::vector<std::jthread> threads;
    threads.reserve(served.size());
    for (auto& pid : served) threads.emplace_back([&] { pid = who_serves(); });
  }
  EXPECT_LE(std::set(served.begin(), served.end()).size(), most);
}

TEST_F(Servants, TheySeeWhatArrivesAndNotWhatWentWithARepository) {
  const auto commit = scratch.commit();
  EXPECT_FALSE(own().has({commit}));
  EXPECT_TRUE(own().has({send(commit)}));
  own().git({{"update-ref", "refs/kept", commit.text}});
  own().git({{"gc", "--quiet"}});
  EXPECT_TRUE(own().has({commit}));
  fs::remove_all(own().git_dir());
  EXPECT_FALSE(own().has({commit}));
}

TEST_F(Servants, NoneVouchesForWhatAnotherVaultHasPruned) {
  const RepositoryId id{"0123456789abcdef"};
  const auto repository = Vault(folder.path()).repository(id);
  const auto commit = scratch.commit();
  scratch.repository().write_pack(folder.path() / "pack", {commit}, {});
  repository.git({.arguments = {"index-pack", "--stdin"}, .input_file = folder.path() / "pack"});
  for (const auto& file : fs::directory_iterator(repository.git_dir() / "objects/pack"))
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(2));
  ASSERT_TRUE(repository.has({commit}));
  Vault(folder.path()).compact(id, {});
  EXPECT_FALSE(repository.has({commit}));
}

TEST_F(Servants, WritingAnObjectNeedsNoFolderButTheRepository) {
  const auto repository = own();
  const auto usual = fs::temp_directory_path();
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
  ::setenv("TMPDIR", (folder.path() / "missing").c_str(), 1);
  EXPECT_NO_THROW(EXPECT_EQ(repository.write_blob(""), empty_blob));
  ::setenv("TMPDIR", usual.c_str(), 1);
  // NOLINTEND(concurrency-mt-unsafe)
}

TEST_F(Servants, AFailureNamesItsCauseAndSpoilsNoLaterRequest) {
  const auto commit = send(scratch.commit());
  const CommitId absent{std::string(40, 'a')};
  EXPECT_THAT([&] { own().update_refs({{"refs/a", commit}, {"refs/b", absent}}); },
              ThrowsMessage<GitError>(HasSubstr("git update-ref")));
  EXPECT_THAT([&] { std::ignore = own().changes(commit.text, absent.text); },
              ThrowsMessage<GitError>(HasSubstr(absent.text)));
  EXPECT_THROW(std::ignore = own().read_blob(commit.text), GitError);
  EXPECT_THROW(std::ignore = own().read_blob("a\ninfo b"), GitError);
  EXPECT_TRUE(own().move_ref("refs/a", {}, commit));
  EXPECT_FALSE(own().move_ref("refs/a", {}, commit));
  EXPECT_EQ(own().read_blob(own().write_blob("two\nlines\n")), "two\nlines\n");
}

TEST_F(Servants, TheyFindTheSameChangesAsSingleRunsOfGit) {
  const std::vector<std::string> names{"a.c", ":colon", "\nbreak", "d/e.c", "d/f g", "d/h/i.c"};
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  std::vector commits{send(scratch.commit())};
  for (int round = 0; round < 12; ++round) {
    const auto& name = names[random() % names.size()];
    if (random() % 3 != 0 || !fs::remove(scratch.path() / name))
      scratch.write(name, std::to_string(random()));
    commits.push_back(send(scratch.commit()));
    const auto& from = commits[random() % commits.size()];
    const auto globs =
        round % 2 == 0 ? std::vector<std::string>{} : std::vector<std::string>{"**/*.c"};
    EXPECT_EQ(own().changed_paths(from, commits.back(), globs),
              scratch.repository().changed_paths(from, commits.back(), globs));
    EXPECT_EQ(own().entry_at(commits.back().text, name).has_value(),
              fs::exists(scratch.path() / name));
    EXPECT_EQ(own().entry_at(commits.back().text, "d"), std::nullopt);
  }
}

}  // namespace
}  // namespace afresh
