#include "cli/task_lookup.h"

#include <gmock/gmock.h>

#include "cli/run_facts.h"

namespace afresh {
namespace {

TEST(TaskLookup, AnIdComesFirstAndThenTheLatestTaskForAFileHoweverItIsSpelt) {
  const RunStatus status{.tasks = {{.id = {"f1"}, .title = "src/a.c"},
                                   {.id = {"f2"}, .title = "lib/"},
                                   {.id = {"f3"}, .title = "src/a.c"},
                                   {.id = {"f4"}, .title = "f1"}}};
  const auto id_for = [&](std::string_view name) {
    const auto* task = find_task(status, name);
    return task ? task->id.text : "none";
  };

  EXPECT_EQ(id_for("f1"), "f1");
  EXPECT_EQ(id_for("src/a.c"), "f3");
  EXPECT_EQ(id_for("./src/a.c"), "f3");
  EXPECT_EQ(id_for("lib"), "f2");
  EXPECT_EQ(id_for("./lib/"), "f2");
  EXPECT_EQ(id_for("a.c"), "none");
}

TEST(TaskLookup, AnItemAboutAnUpdateIsNotTakenForAMergeThatFailed) {
  EXPECT_TRUE(is_failed_update({.id = {"update-12"}, .state = TaskState::failed}));
  EXPECT_FALSE(is_failed_update({.id = {"update-12"}, .state = TaskState::done}));
  EXPECT_FALSE(is_failed_update({.id = {"update-the-docs"}, .state = TaskState::failed}));
}

}  // namespace
}  // namespace afresh
