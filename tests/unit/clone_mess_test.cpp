// What agents do to a clone. The tree that one leaves is its result, and the next finds a clean
// slot.

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <random>
#include <thread>

#include "tests/unit/clone_fixture.h"

namespace afresh {
namespace {

using testing::ElementsAre;

// Runs `work` on a thread that, like its children, is bound by file permissions even as root.
void as_ordinary_user(const std::function<void()>& work) {
  std::jthread([&] {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> none{};
    ::prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
    ::prctl(PR_CAPBSET_DROP, CAP_DAC_READ_SEARCH);
    ASSERT_EQ(::syscall(SYS_capset, &header, none.data()), 0);
    EXPECT_NO_THROW(work());
  }).join();
}

TEST_F(Clones, TheFilesAreTheResultWhateverBecameOfTheAgentsGit) {
  for (const std::string mess : {
           "git commit -am mine",
           "git switch -c other; git commit -am mine",
           "git switch --detach; git stash; git stash apply",
           "git commit -am mine; ! git rebase --exec false HEAD~; test -d .git/rebase-merge",
           "git update-index --assume-unchanged a.txt",
           "git tag v; git branch b; echo a.txt >.git/info/exclude; chmod 0 .git/refs",
           "rm -r .git/info .git/HEAD; ln -s ../src .git/info; mkdir .git/HEAD",
           "rm -rf .git",
           "rm -rf .git; echo junk >.git",
           "rm -rf .git; ln -s src .git",
           "echo junk | tee .git/HEAD .git/index .git/config",
       }) {
    SCOPED_TRACE(mess);
    run("echo edited >a.txt; " + mess);
    const auto commit = snapshot();
    EXPECT_THAT(objects.changed_paths(base, commit), ElementsAre("a.txt"));
    EXPECT_EQ(objects.resolve(commit.text + "~"), base);
    expect_clean_slot();
  }
}

TEST_F(Clones, NoHookFilterOrExclusionOfTheAgentsIsObeyed) {
  run(R"(printf '#!/bin/sh\ntouch %s/../obeyed\n' "$PWD" >.git/trap; chmod +x .git/trap
         for hook in pre-commit post-checkout post-index-change; do cp .git/trap .git/hooks/$hook; done
         for key in core.fsmonitor filter.f.clean filter.f.smudge; do git config $key $PWD/.git/trap; done
         echo '* filter=f working-tree-encoding=UTF-16' | tee .gitattributes .git/info/attributes
         echo hidden >.git/info/exclude; echo text >hidden)");
  EXPECT_THAT(changes(), ElementsAre(".gitattributes", "hidden"));
  expect_clean_slot();
  EXPECT_FALSE(fs::exists(clone->files() / "../obeyed"));
}

TEST_F(Clones, TheFilesOfNestedRepositoriesAreCommittedAsOrdinaryFiles) {
  run(R"(rm a.txt
         for folder in new new/inner src a.txt; do git init $folder; touch $folder/file; done
         echo /target >new/.gitignore; touch new/target
         for folder in new/inner a.txt; do
           git -C $folder -c user.name=a -c user.email=a@b commit --allow-empty -mx
         done)");
  EXPECT_THAT(objects.files(snapshot()),
              ElementsAre(".gitignore", "a.txt/file", "new/.gitignore", "new/file",
                          "new/inner/file", "src/b.txt", "src/file"));
  run("git init left; touch left/file");
  expect_clean_slot();
}

TEST_F(Clones, ClosedFilesAndFoldersAreStillCommittedAndCleared) {
  as_ordinary_user([&] {
    const std::string mess =
        "mkdir -p new/deep $TMPDIR/x; touch new/deep/file $TMPDIR/x/y; echo edited >src/b.txt; "
        "chmod 0 new/deep/file new/deep $TMPDIR/x .git; chmod a-w a.txt new src .; "
        "test ! -r new/deep";
    run(mess);
    EXPECT_THAT(changes(), ElementsAre("new/deep/file", "src/b.txt"));
    expect_clean_slot();
    run(mess);
    expect_clean_slot();
    run("chmod a-w a.txt src");
    expect_clean_slot();
    run("test -w a.txt; test -w src");
  });
}

TEST_F(Clones, ALinkInPlaceOfAFolderIsNeverFollowed) {
  const std::string mess = "mv src ../outside; ln -s ../outside src; git init ../outside";
  run(mess);
  expect_clean_slot();
  run("test -d ../outside/.git; rm -rf ../outside; " + mess + "; rm src/b.txt; git init src/b.txt");
  EXPECT_THAT(changes(), ElementsAre("src", "src/b.txt"));
  expect_clean_slot();
  run("test -d ../outside/.git; test -d ../outside/b.txt/.git");
}

TEST_F(Clones, WhatGitCannotHoldDoesNotCostTheRestOfTheWork) {
  run("rm a.txt; mkfifo a.txt; touch 'git~1' work");
  EXPECT_THAT(changes(), ElementsAre("a.txt", "work"));
  expect_clean_slot();
}

TEST_F(Clones, AWorkspaceThatWasDeletedWholeComesBack) {
  run(R"(rm -rf "$PWD" "$TMPDIR")");
  EXPECT_THAT(changes(), ElementsAre(".gitignore", "a.txt", "src/b.txt"));
  expect_clean_slot();
}

TEST_F(Clones, AnEditIsSeenThoughItKeepsTheFilesSizeAndTime) {
  for (const std::string text : {"x", "y", "z"}) {
    run("cp -p a.txt $TMPDIR/a; echo " + text + " >a.txt; touch -r $TMPDIR/a a.txt");
    EXPECT_EQ(objects.git({{"cat-file", "blob", snapshot().text + ":a.txt"}}), text);
    expect_clean_slot();
  }
}

// Whichever of the quick and the thorough ways each step takes, plain git must agree with it.
TEST_F(Clones, AnySeriesOfMessesSnapshotsAndMovesAgreesWithGit) {
  const std::vector<std::string> messes{
      "true",
      "touch a.txt",
      "echo $RANDOM >>a.txt",
      "sed -i s/^/x/ a.txt",
      "echo $RANDOM >new-$((RANDOM % 3))",
      "echo $RANDOM >:odd; echo $RANDOM >top.log",
      "mkdir -p src; echo $RANDOM >src/b.txt",
      "mkdir -p src/deep; echo $RANDOM >src/deep/new",
      "rm -rf src",
      "chmod +x a.txt",
      "mkdir -p empty",
      "mkdir -p build; echo $RANDOM >build/out",
      "mkdir -p logs; echo $RANDOM >logs/run.log",
      "[ ! -d logs ] || echo $RANDOM >logs/kept",
      "ln -sfn $RANDOM link",
      "echo kept >>.gitignore",
  };
  const std::string differences = "git diff --stat HEAD; git status --short; git clean -nd";
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed)
  std::vector commits{base};
  for (int round = 0; round < 40; ++round) {
    // Half are of the first six, which keep to the quick way.
    const auto& mess = messes[random() % (random() % 2 == 0 ? 6 : messes.size())];
    SCOPED_TRACE(testing::Message() << "round " << round << ": " << mess);
    const auto tree = run(mess + "; git add -A; git write-tree");
    if (random() % 4 != 0) {
      commits.push_back(snapshot());
      ASSERT_EQ(objects.git({{"rev-parse", commits.back().text + "^{tree}"}}) + '\n', tree);
    }
    if (random() % 2 == 0) {
      clone.reset();
      clone = take_clone();
    }
    const auto& next = random() % 2 == 0 ? commits.back() : commits[random() % commits.size()];
    clone->check_out(next);
    ASSERT_EQ(run("rm .git/index; git reset -q; " + differences), "");
  }
}

TEST_F(Clones, EveryEditIsSeenAmongEnoughFoldersForSeveralThreads) {
  for (int name = 1000; name < 2100; ++name) source.write(std::to_string(name) + "/f", "");
  const auto small = base;
  start_from(source.commit());
  clone->check_out(base);
  run("echo edited | tee 1000/f 2099/f 1001/new");
  EXPECT_THAT(changes(), ElementsAre("1000/f", "1001/new", "2099/f"));
  clone->check_out(base);
  run("rm 1002/f");
  EXPECT_THAT(changes(), ElementsAre("1002/f"));
  base = small;
  expect_clean_slot();
}

TEST_F(Clones, ACleanCloneIsNotGoneOverByGitAgain) {
  run("echo edited >src/b.txt");
  const auto edited = snapshot();
  clone.reset();
  // The thorough way always writes it.
  const auto index = folder.path() / "clones/0/git/index";
  const auto written = fs::last_write_time(index);
  clone = take_clone();
  clone->check_out(edited);
  EXPECT_EQ(fs::last_write_time(index), written);
  EXPECT_EQ(run("cat src/b.txt; git status --short"), "edited\n");
}

}  // namespace
}  // namespace afresh
