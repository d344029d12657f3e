// SIGKILL at seeded random moments, then `resume`. AFRESH_TEST_SEEDS=N tries more seeds.

#include <algorithm>
#include <csignal>
#include <map>
#include <random>
#include <thread>

#include "tests/e2e/story.h"

namespace afresh {
namespace {

constexpr int file_count = 8;
constexpr int most_kills = 12;

int seed_count() {
  const auto chosen = current_environment()["AFRESH_TEST_SEEDS"];
  return chosen.empty() ? 2 : std::stoi(chosen);
}

class Crash : public Story, public ::testing::WithParamInterface<int> {
 protected:
  // The moment follows the run's progress, so that it falls inside the run on any machine.
  void kill_at_random(Program& run) {
    const auto lines = std::uniform_int_distribution(0, 9)(random_);
    EXPECT_TRUE(eventually(
        [&] { return !run.running() || std::ranges::count(run.errors(), '\n') >= lines; }));
    std::this_thread::sleep_for(
        std::chrono::microseconds(std::uniform_int_distribution(0, 200'000)(random_)));
    run.signal(SIGKILL);
  }

  // No iteration that the store holds as finished may start again.
  void expect_no_repeats() {
    const auto started = lines_of_mark("started");
    for (const auto& [file, starts] : starts_when_finished_)
      EXPECT_EQ(std::ranges::count(started, file), starts) << file;
    const auto status = afresh({"status"});
    if (status.status != 0) return;
    for (const auto& task : status.json().tasks) {
      if (task.iterations > 0)
        starts_when_finished_.emplace(task.title, std::ranges::count(started, task.title));
    }
  }

 private:
  std::mt19937 random_{static_cast<unsigned>(GetParam())};
  std::map<std::string, std::ptrdiff_t> starts_when_finished_;
};

TEST_P(Crash, EveryTaskLandsExactlyOnceAndNoFinishedIterationRunsAgain) {
  Words ids;
  for (int i = 1; i <= file_count; ++i) {
    ids.push_back("f" + std::to_string(i));
    repository.write(ids.back() + ".job", "");
  }
  repository.commit();
  const auto first =
      Words{"run", "--each",  "*.job",         "Mark {file}",  "-j",
            "3",   "--check", "test -f a.txt", "--task-check", "test -s {file}"} +
      using_agent("f=$(sed -n 's/^Mark //p'); echo $f >> " + mark("started") + "; echo once >> $f");

  int kills = 0;
  for (bool exists = false;; ++kills) {
    auto run = start(exists ? Words{"resume"} : first);
    if (kills < most_kills) kill_at_random(run);
    const auto outcome = run.wait();
    ASSERT_TRUE(eventually([&] { return processes().empty(); }));
    expect_no_repeats();
    if (outcome.status == 0) break;
    ASSERT_EQ(outcome.status, 128 + SIGKILL) << outcome;
    // Killed before it was stored, a run must not stand in the way of starting it again.
    const auto status = afresh({"status"});
    exists = status.status == 0;
    ASSERT_TRUE(exists || holds(status.errors, "no run yet")) << status;
  }

  RecordProperty("kills", kills);
  const auto branch = afresh({"status"}).json().branch;
  EXPECT_EQ(landed_tasks(branch), ids);
  for (const auto& id : ids) EXPECT_EQ(file_at(branch, id + ".job"), "once");
}

using EarlyCrash = Story;

TEST_F(EarlyCrash, ARunKilledBeforeItWasStoredDoesNotKeepItsName) {
  // Holds at the sending of the base: the store exists by then, but not yet the run.
  fs::create_directory(mark("bin"));
  write_file(mark("bin/git"), "#!/bin/sh\ncase $* in *pack-objects*) " + hold_at("held") +
                                  ";; esac\nexec /usr/bin/git \"$@\"\n");
  fs::permissions(mark("bin/git"), fs::perms::owner_all);
  user.environment["PATH"] = mark("bin") + ":/usr/bin:/bin";
  const Words command{"run", "--name", "job", "--each", "a.txt", "--exec", "echo new > {file}"};
  auto run = start(command);
  ASSERT_TRUE(appears(mark("held")));
  run.signal(SIGKILL);
  run.wait();
  set_mark("go");

  EXPECT_TRUE(holds(afresh({"resume"}).errors, "no run yet"));
  EXPECT_EQ(afresh(command).status, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, Crash, ::testing::Range(0, seed_count()));

}  // namespace
}  // namespace afresh
