#include "orchestrator/landing/stacker.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <random>

#include "common/plan/stored_plan.h"
#include "tests/support/scratch_repository.h"

namespace afresh {
namespace {

constexpr auto names = std::to_array<std::string_view>({"a", "b c", "\"quoted\"", "line\nbreak",
                                                        "caf\xe9", "d/e", "d/f", "d/g/h", ":colon",
                                                        "-rf", "back\\slash", "i", "j", "k"});

class Stacking : public testing::TestWithParam<unsigned> {
 protected:
  // Mostly edits one line of a file, and sometimes does what only a merge can follow.
  CommitId change(const CommitId& base) {
    scratch.git({"checkout", "-qf", "--detach", base.text});
    const fs::path name = names.at(random() % names.size());
    const auto path = scratch.path() / name;
    const auto kind = random() % 10;
    if (!fs::exists(path)) {
      scratch.write(name, "back again\n");
    } else if (kind == 0) {
      fs::rename(path, fs::path(path) += ".moved");
    } else if (kind == 1) {
      fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
    } else if (kind != 2) {
      auto text = scratch.read(name);
      text.insert(kind % 2 == 0 ? 0 : text.size(), fmt::format("edit {}\n", random()));
      scratch.write(name, text);
    }
    return scratch.commit();
  }

  // What was stacked, short of its ids and dates. Moves `tip` to the top of it.
  std::vector<std::string> stack(CommitId& tip, std::vector<Candidate> candidates) const {
    const Stack job{tip,
                    {"Ann <x>", "ann@example.com"},
                    {"j"},
                    std::move(candidates),
                    GetParam() % 2 == 0 ? "PLAN.md" : ""};
    std::vector<std::string> commits;
    for (const auto& placed : stack_candidates(refs, job, {}).placements) {
      if (placed.kind != Placement::Kind::stacked) continue;
      EXPECT_EQ(scratch.git({"rev-parse", placed.commit.text + "^@"}), tip.text);
      tip = placed.commit;
      commits.push_back(
          fmt::format("{} {} {}", placed.task, placed.recheck,
                      scratch.git({"show", "-s", "--format=%T %an|%ae|%cn|%ce|%B", tip.text})));
    }
    return commits;
  }

  std::mt19937 random{GetParam()};
  ScratchRepository scratch;
  RunRefs refs{scratch.repository(), {"r1"}};
};

TEST_P(Stacking, ABatchComesToWhatGitMakesOfItsCandidatesOneByOne) {
  for (const auto name : names) scratch.write(name, fmt::format("{0}\n1\n2\n3\n4\n{0}\n", name));
  std::string plan;
  for (int item = 0; item < 12; ++item) plan += fmt::format("- [ ] Item {}\n", item);
  scratch.write("PLAN.md", plan);
  const auto entries = read_plan(plan, "PLAN.md").entries;
  std::vector bases{scratch.commit()};
  for (int i = 0; i < 2; ++i) bases.push_back(change(bases.back()));
  std::vector<Candidate> candidates;
  for (TaskNumber task = 0; task < 12; ++task) {
    const auto& base = bases.at(random() % bases.size());
    candidates.push_back({task,
                          base,
                          change(base),
                          fmt::format("Task {}\n\ndone", task),
                          true,
                          {entries.at(task).key}});
  }

  auto tip = bases.back();
  const auto together = stack(tip, candidates);
  EXPECT_THAT(scratch.git({"for-each-ref"}),
              testing::AllOf(testing::HasSubstr("pins/" + tip.text),
                             testing::Not(testing::HasSubstr("series"))));
  scratch.git({"fsck", "--strict"});

  tip = bases.back();
  std::vector<std::string> singly;
  for (const auto& candidate : candidates) {
    const auto below = tip;
    std::ranges::move(stack(tip, {candidate}), std::back_inserter(singly));
    if (tip == below) continue;
    const auto merged =
        scratch.git({"merge-tree", "--write-tree", below.text, candidate.commit.text});
    EXPECT_EQ(scratch.git({"diff", "--name-only", merged, tip.text}),
              GetParam() % 2 == 0 ? "PLAN.md" : "");
  }
  EXPECT_THAT(together, testing::SizeIs(testing::Gt(3)));
  EXPECT_EQ(together, singly);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Stacking, testing::Range(1U, 7U));

}  // namespace
}  // namespace afresh
