#include "orchestrator/core/file_tasks.h"

#include <fmt/format.h>

#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {

void add_file_tasks(Run& run, const FilesListed& listed) {
  auto& tasks = run.tasks;
  const auto& recipe = tasks.recipe(listed.recipe);
  const auto globs = fmt::format("{}", fmt::join(recipe.globs, " "));
  const auto first = tasks.size();
  if (listed.files.empty() || first + listed.files.size() > limits::tasks_per_run) {
    const auto problem =
        listed.files.empty()
            ? fmt::format(
                  "no tracked file matches {}. `*` stays in one folder; `**/` crosses them.", globs)
            : fmt::format("{} would pass the limit of {} tasks.", globs, limits::tasks_per_run);
    // It stays unlisted, or a resume would find no task left and call that done.
    if (run.spec().kind != RunKind::goal) {
      run.halt({RunState::stopped, StopCause::settings, problem});
      return;
    }
    tasks.mark_listed(listed.recipe);
    run.record.scheduler.results.push_back("add_each: error: " + problem);
    run.record.scheduler.wanted = true;
    return;
  }
  tasks.mark_listed(listed.recipe);
  for (const auto& file : listed.files) {
    TaskId id{fmt::format("f{}", tasks.size() + 1)};
    for (int clash = 2; tasks.find(id); ++clash)
      id.text = fmt::format("f{}-{}", tasks.size() + 1, clash);
    tasks.add(TaskRecord{.run = run.id(),
                         .id = id,
                         .title = valid_utf8(file),
                         .recipe = listed.recipe,
                         .file = file,
                         .step = recipe.exec.empty() ? Step::work : Step::exec});
  }
  tasks.admit(first);
  run.log(LogKind::event, fmt::format("{} for {}", counted(listed.files.size(), "task"), globs));
}

}  // namespace afresh
