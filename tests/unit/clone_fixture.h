#pragma once

#include <gmock/gmock.h>

#include "common/git/servants.h"
#include "common/text/text.h"
#include "tests/support/scratch_repository.h"
#include "worker/workspace/clone.h"

namespace afresh {

// A clone at `base`, which holds a.txt, src/b.txt and a .gitignore for `build/` and `*.log`.
class Clones : public testing::Test {
 protected:
  Clones() {
    source.write("a.txt", "a\n");
    source.write("src/b.txt", "b\n");
    source.write(".gitignore", "build/\n*.log\n");
    start_from(source.commit());
  }

  // Sends a commit of `source` to the worker, and makes it the base.
  void start_from(const CommitId& commit) {
    base = commit;
    source.repository().write_pack(folder.path() / "pack", {base}, {});
    objects.read_pack(folder.path() / "pack");
    clone->check_out(base);
  }

  [[nodiscard]] std::unique_ptr<Clone> take_patient_clone() const {
    return std::make_unique<Clone>(
        objects, Slot(folder.path() / "clones", folder.path() / "gates", folder.path() / "locks"));
  }

  [[nodiscard]] std::unique_ptr<Clone> take_clone() const {
    auto taken = take_patient_clone();
    taken->hurry();
    return taken;
  }

  // Runs a script that must succeed, as an agent would.
  static std::string run_in(const Clone& where, const std::string& script) {
    const auto finished = run_program({.words = {"bash", "-ec", script},
                                       .directory = where.files(),
                                       .environment = {{"PATH", current_environment()["PATH"]},
                                                       {"TMPDIR", where.scratch().string()},
                                                       {"GIT_CONFIG_NOSYSTEM", "1"}}});
    EXPECT_TRUE(finished.succeeded()) << script << '\n' << finished.errors;
    return finished.output;
  }

  std::string run(const std::string& script) const { return run_in(*clone, script); }

  [[nodiscard]] CommitId snapshot() const { return clone->snapshot(base, "work").commit; }

  [[nodiscard]] std::vector<std::string> changes() const {
    return objects.changed_paths(base, snapshot());
  }

  // Every file and link but the clone's own .git.
  [[nodiscard]] std::vector<std::string> listing() const {
    return split(run("find . -path ./.git -prune -o ! -type d -printf '%P\\n' | sort"), '\n');
  }

  void expect_clean_slot() const {
    clone->check_out(base);
    EXPECT_THAT(listing(), testing::ElementsAre(".gitignore", "a.txt", "src/b.txt"));
    EXPECT_EQ(run("cat a.txt src/b.txt; git stash list; git tag; ls -A $TMPDIR; git status"),
              "a\nb\nOn branch work\nnothing to commit, working tree clean\n");
    EXPECT_EQ(run("git rev-parse HEAD"), base.text + "\n");
  }

  ScratchRepository source;
  TemporaryFolder folder;
  Repository objects =
      Repository::own(folder.path() / "objects.git", std::make_shared<GitServants>());
  std::unique_ptr<Clone> clone = take_clone();
  CommitId base;
};

}  // namespace afresh
