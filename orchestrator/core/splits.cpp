#include "orchestrator/core/splits.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/limits.h"
#include "common/spend.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/intake.h"
#include "orchestrator/core/task_orders.h"

namespace afresh::splits {
namespace {

struct Lineage {
  TaskNumber root{};
  std::size_t depth{};
};

Lineage lineage_of(const Run& run, const TaskRecord& task) {
  Lineage lineage{task.number};
  while (const auto parent =
             run.tasks.find(run.tasks.recipe(run.tasks[lineage.root].recipe).parent)) {
    lineage = {*parent, lineage.depth + 1};
  }
  return lineage;
}

}  // namespace

bool is_child(const Run& run, const TaskRecord& task) {
  return !run.tasks.recipe(task.recipe).parent.empty();
}

std::uint32_t allowance(const Run& run, const TaskRecord& task) {
  // Children start from the tip, so they could not help with what only the task's own commit has.
  if (task.is_group || is_made_by_git(task) || run.tasks.recipe(task.recipe).research) return 0;
  const auto [root, depth] = lineage_of(run, task);
  if (depth >= limits::split_depth) return 0;
  return static_cast<std::uint32_t>(std::min(
      limits::children_per_split, less(limits::split_descendants, run.tasks[root].descendants)));
}

void begin(Run& run, TaskRecord& parent, const std::vector<ChildTask>& children) {
  if (const auto most = allowance(run, parent); children.size() > most) {
    throw Mistake(fmt::format("this task may have {} now", counted(most, "more child task")));
  }
  std::map<TaskId, TaskId> ids;
  std::vector<Draft> drafts;
  for (const auto& child : children) {
    if (child.check.size() > limits::command_bytes) throw Mistake("a `check` is too long");
    auto& draft = drafts.emplace_back(
        Draft{.id = run.tasks.free_id(fmt::format("{}.{}", parent.id.text, child.id.text)),
              .title = child.title,
              .brief = excerpt(child.brief, limits::prompt_bytes),
              .check = child.check,
              .group = run.tasks.recipe(parent.recipe).group,
              .parent = parent.id});
    for (const auto& sibling : child.after) {
      if (!ids.contains(sibling)) throw Mistake("`after` may name only earlier tasks of the split");
      draft.after.push_back(ids[sibling]);
    }
    ids[child.id] = draft.id;
  }
  intake::add_tasks(run, std::move(drafts));
  run.tasks.edit(lineage_of(run, parent).root).descendants +=
      static_cast<std::uint32_t>(children.size());
  if (parent.has_work) parent.to_merge = parent.commit;
  // It must get to see what its children did. The limit on descendants bounds this.
  ++parent.forgiven;
  parent.stalls = 0;
  run.tasks.set_state(parent.number, TaskState::waiting);
}

std::vector<TaskNumber> with_descendants(const Run& run, const TaskRecord& task) {
  std::vector numbers{task.number};
  for (std::size_t i = 0; i < numbers.size() && !task.is_group; ++i) {
    for (const auto child : run.tasks.family_of(run.tasks[numbers[i]]).members) {
      const auto state = run.tasks[child].state;
      if (is_open(state) || is_stranded(state)) numbers.push_back(child);
    }
  }
  return numbers;
}

std::vector<Handover> handovers(const Run& run, const TaskRecord& parent) {
  std::vector<Handover> list;
  if (parent.is_group) return list;
  const std::span children(run.tasks.family_of(parent).members);
  for (const auto number : children.last(std::min(children.size(), limits::children_per_split))) {
    const auto& child = run.tasks[number];
    const bool done = is_finished(child.state);
    const auto why = child.failure.empty() ? child.summary : child.failure;
    list.push_back(
        {child.id, done ? child.summary
                        : excerpt("NOT DONE, and none of its work is in your files. " + why,
                                  limits::summary_bytes)});
  }
  return list;
}

}  // namespace afresh::splits
