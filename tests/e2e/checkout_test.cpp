// The user's repository is theirs, however it is set up.

#include "tests/e2e/story.h"

namespace afresh {
namespace {

class UsersRepository : public Story {
 protected:
  Exit renew_a() const { return afresh({"run", "--each", "a.txt", "--exec", "echo new > {file}"}); }

  // The user meddles once the run's branch exists, and before anything has landed.
  Exit renew_a_while(const std::function<void()>& meddle) const {
    auto run = start({"run", "--each", "a.txt", "--exec", "echo new > {file}; " + hold_at("held")});
    EXPECT_TRUE(eventually([&] { return !repository.git({"branch", "-l", "afresh/r1"}).empty(); }));
    meddle();
    set_mark("go");
    return run.wait();
  }
};

TEST_F(UsersRepository, UncommittedWorkStaysByteForByteAndUnseen) {
  repository.write("c.txt", "stashed\n");
  repository.git({"stash"});
  repository.write("b.txt", "staged\n");
  repository.git({"add", "b.txt"});
  repository.write("a.txt", "unstaged\n");
  const auto state = [&] {
    return Words{repository.read(".git/index"), repository.read(".git/config"),
                 repository.read(".git/HEAD"),  repository.read("a.txt"),
                 repository.read("b.txt"),      repository.git({"rev-parse", "stash", "main"})};
  };
  const auto before = state();
  const auto outcome = renew_a_while([&] { repository.write("untracked", "meanwhile\n"); });

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(state(), before);
  EXPECT_EQ(repository.read("untracked"), "meanwhile\n");
  EXPECT_EQ(repository.git({"diff", "--name-only", "main", "afresh/r1"}), "a.txt");
  EXPECT_TRUE(holds(outcome.errors, "starts from HEAD"));
  EXPECT_EQ(outcome.errors.find("starts from HEAD"), outcome.errors.rfind("starts from HEAD"));
}

TEST_F(UsersRepository, TheFileToolsRefuseItsAbsolutePath) {
  const ScriptedModel model(
      by_step({{.calls = {call::write((repository.path() / "a.txt").native(), "mine")}},
               {.calls = {call::finish("blocked", "Refused.")}}}));
  const auto outcome = afresh(Words{"loop", "Stray"} + using_model(model));

  EXPECT_EQ(outcome.json().task("main").state, "blocked");
  EXPECT_EQ(repository.read("a.txt"), "old\n");
}

TEST_F(UsersRepository, TheRunsBranchIsLeftAloneWhileItIsCheckedOut) {
  const auto outcome = renew_a_while([&] { repository.git({"switch", "-q", "afresh/r1"}); });

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(repository.git({"rev-parse", "HEAD"}), base);
  EXPECT_TRUE(holds(outcome.errors, "it is checked out"));
  EXPECT_TRUE(holds(outcome.errors, "git merge refs/afresh/r1/branch"));
  repository.git({"switch", "-q", "main"});
  EXPECT_EQ(afresh({"fetch"}).status, 0);
  EXPECT_EQ(file_at("afresh/r1", "a.txt"), "new");
}

TEST_F(UsersRepository, TheRunsBranchIsLeftAloneOnceItHasDiverged) {
  std::string mine;
  const auto outcome = renew_a_while([&] {
    mine = repository.commit("Mine").text;
    repository.git({"branch", "-f", "afresh/r1", mine});
  });

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(repository.git({"rev-parse", "afresh/r1"}), mine);
  EXPECT_EQ(file_at("refs/afresh/r1/branch", "a.txt"), "new");
  // `fetch` would bring nothing, so status must not send the user round in a circle.
  EXPECT_TRUE(holds(user.run({"status"}).output, "git merge refs/afresh/r1/branch"));
}

TEST_F(UsersRepository, NeedsNoIdentityAndItsHooksSigningAndLineEndRulesStayOut) {
  repository.git({"config", "--remove-section", "user"});
  for (const auto* hook : {"pre-commit", "post-checkout", "reference-transaction"}) {
    repository.write(fs::path(".git/hooks") / hook, "#!/bin/sh\ntouch " + mark("ran") + "\nfalse");
    fs::permissions(repository.path() / ".git/hooks" / hook, fs::perms::owner_all);
  }
  write_file(user.home() / ".gitconfig",
             "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n[core]\nautocrlf = true\n"
             "hooksPath = " +
                 (repository.path() / ".git/hooks").string() + "\n[user]\nuseConfigOnly = true\n");
  const auto outcome = afresh(
      {"run", "--each", "a.txt", "--exec", "sed -i 's/old$/new/' {file} && git commit -am own"});

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_FALSE(fs::exists(mark("ran")));
  EXPECT_EQ(file_at("afresh/r1", "a.txt"), "new");
}

TEST_F(UsersRepository, ARunStartsFromASubfolderOfALinkedWorktree) {
  repository.git({"worktree", "add", "-q", "-b", "side", mark("linked")});
  repository.write("b.txt", "only on main\n");
  repository.commit();
  fs::create_directory(user.directory = mark("linked/sub"));
  const auto outcome = renew_a();

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(repository.git({"rev-parse", "afresh/r1^"}), base);
  EXPECT_TRUE(holds(outcome.errors, "start at the repository's root"));
  EXPECT_EQ(afresh({"status", "-C", repository.path()}).output, outcome.output);
}

TEST_F(UsersRepository, SubmodulesAndLfsAreSaidToBeLeftOutAndStayAsTheyAre) {
  repository.write(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = ../lib\n");
  repository.write(".gitattributes", "*.bin filter=lfs\n");
  repository.git({"add", "--all"});
  repository.git({"update-index", "--add", "--cacheinfo", "160000," + base + ",lib"});
  repository.git({"commit", "-m", "Add both"});
  const auto outcome = renew_a();

  ASSERT_EQ(outcome.status, 0) << outcome;
  EXPECT_TRUE(holds(outcome.errors, "submodules are not supported"));
  EXPECT_TRUE(holds(outcome.errors, "LFS is not supported"));
  EXPECT_EQ(repository.git({"diff", "--name-only", "HEAD", "afresh/r1"}), "a.txt");
}

TEST_F(UsersRepository, AShallowCloneIsRefusedWithTheFix) {
  repository.commit();
  user.directory = mark("shallow");
  repository.git(
      {"clone", "-q", "--depth=1", "file://" + repository.path().string(), user.directory});
  const auto outcome = renew_a();

  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(holds(outcome.errors, "git fetch --unshallow"));
}

}  // namespace
}  // namespace afresh
