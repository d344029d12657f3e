#include "orchestrator/core/intake.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/edition.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/plan_approval.h"

namespace afresh::intake {
namespace {

using Numbers = std::set<TaskNumber>;

constexpr std::size_t max_ids_named = 12;

// With --atomic. Work that comes once the group is whole starts the next one.
TaskId group_of_all(const Run& run, const std::vector<Draft>& drafts = {}) {
  for (int count = 1;; ++count) {
    TaskId id{count == 1 ? "all" : fmt::format("all-{}", count)};
    const auto number = run.tasks.find(id);
    if (number ? takes_members(run.tasks[*number])
               : std::ranges::count(drafts, id, &Draft::id) == 0)
      return id;
  }
}

// Works out what each draft and each new group waits for. New groups are numbered after the drafts.
class Wiring {
 public:
  struct Node {
    TaskId id{};
    TaskId group{};
    Numbers after{};
    std::vector<TaskNumber> members{};
  };

  Wiring(const Run& run, const std::vector<Draft>& drafts, bool are_tasks)
      : run_(run), first_(run.tasks.size()) {
    if (are_tasks) {
      for (const auto& draft : drafts) add_node(draft.id, draft.group);
    }
    for (const auto& draft : drafts) find_or_add_group(draft);
    for (const auto& draft : drafts) waits_.push_back(resolve(draft));
    for (std::size_t i = 0; i < drafts.size(); ++i) {
      if (!drafts[i].group.empty()) join(drafts[i], waits_[i]);
      if (!are_tasks) continue;
      nodes_[i].after = waits_[i];
      if (const auto group = fresh_.find(drafts[i].group); group != fresh_.end()) {
        nodes_[group->second - first_].members.push_back(first_ + static_cast<TaskNumber>(i));
      }
    }
    require_no_cycle();
  }

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }

  [[nodiscard]] std::vector<TaskNumber> after(std::size_t draft) const {
    return {waits_[draft].begin(), waits_[draft].end()};
  }

 private:
  void add_node(const TaskId& id, const TaskId& group) {
    if (run_.tasks.find(id) || !fresh_.emplace(id, first_ + nodes_.size()).second) {
      throw Mistake(fmt::format("the id '{}' is taken. Give each new task a new id", id.text));
    }
    nodes_.push_back({id, group});
  }

  void find_or_add_group(const Draft& draft) {
    const auto& id = draft.group;
    if (id.empty() || new_groups_.contains(id)) return;
    const auto known = run_.tasks.find(id);
    if (known && (!draft.parent.empty() || takes_members(run_.tasks[*known]))) return;
    if (known || fresh_.contains(id)) {
      throw Mistake(fmt::format(
          "'{}' is a task, or a group that is already whole. Give the group a new name", id.text));
    }
    add_node(id, {});
    new_groups_.insert(id);
  }

  [[nodiscard]] TaskNumber number(const TaskId& id) const {
    return fresh_.contains(id) ? fresh_.at(id) : number_of(run_, id);
  }

  [[nodiscard]] const TaskId& group_of(TaskNumber task) const {
    return task < first_ ? run_.tasks.recipe(run_.tasks[task].recipe).group
                         : nodes_[task - first_].group;
  }

  Numbers resolve(const Draft& draft) {
    Numbers numbers;
    for (const auto& id : draft.after) {
      auto awaited = number(id);
      const auto& theirs = group_of(awaited);
      const bool outside = theirs != draft.group;
      if (outside && !theirs.empty()) awaited = number(theirs);
      numbers.insert(awaited);
      if (!outside || draft.group.empty()) continue;
      if (new_groups_.contains(draft.group)) {
        nodes_[number(draft.group) - first_].after.insert(awaited);
      } else {
        require_in_sight(run_.tasks[number(draft.group)], awaited, id);
      }
    }
    return numbers;
  }

  // The group's commit must come to hold the awaited task's work, and no cycle may form.
  void require_in_sight(const TaskRecord& group, TaskNumber awaited, const TaskId& name) const {
    if (awaited < first_) {
      const auto& task = run_.tasks[awaited];
      const auto& recipe = run_.tasks.recipe(task.recipe);
      const bool done = task.state == TaskState::done;
      if ((recipe.research && (done || recipe.after.empty())) || (done && group.base.empty()) ||
          std::ranges::count(run_.tasks.recipe(group.recipe).after, awaited) > 0) {
        return;
      }
    }
    throw Mistake(fmt::format(
        "the group '{}' did not wait for '{}' from its start. Put that task in the group, or "
        "start another group",
        group.id.text, name.text));
  }

  void join(const Draft& draft, Numbers& waits) const {
    const auto group = number(draft.group);
    if (group >= first_) {
      waits.insert(nodes_[group - first_].after.begin(), nodes_[group - first_].after.end());
      return;
    }
    const auto& after = run_.tasks.recipe(run_.tasks[group].recipe).after;
    waits.insert(after.begin(), after.end());
  }

  // Older tasks wait for no new one that could lead back, so any cycle lies among the nodes.
  void require_no_cycle() const {
    std::vector<std::size_t> unmet(nodes_.size());
    std::vector<std::vector<std::size_t>> waiters(nodes_.size());
    std::vector<std::size_t> free;
    for (std::size_t i = 0; i < nodes_.size(); ++i) {
      const auto wait_for = [&](TaskNumber awaited) {
        if (awaited < first_) return;
        waiters[awaited - first_].push_back(i);
        ++unmet[i];
      };
      std::ranges::for_each(nodes_[i].after, wait_for);
      std::ranges::for_each(nodes_[i].members, wait_for);
      if (unmet[i] == 0) free.push_back(i);
    }
    for (std::size_t next = 0; next < free.size(); ++next) {
      for (const auto waiter : waiters[free[next]]) {
        if (--unmet[waiter] == 0) free.push_back(waiter);
      }
    }
    std::vector<std::string_view> stuck;
    for (std::size_t i = 0; i < nodes_.size() && stuck.size() < max_ids_named; ++i) {
      if (unmet[i] > 0) stuck.emplace_back(nodes_[i].id.text);
    }
    if (stuck.empty()) return;
    throw Mistake(fmt::format(
        "`after` forms a cycle{}, so these could never start: {}. Remove one link",
        new_groups_.empty() ? "" : " (a group counts as one task)", fmt::join(stuck, ", ")));
  }

  const Run& run_;
  TaskNumber first_;
  std::vector<Node> nodes_;
  std::map<TaskId, TaskNumber> fresh_;
  std::set<TaskId> new_groups_;
  std::vector<Numbers> waits_;
};

void add_group(Run& run, const Wiring::Node& node, std::string_view title) {
  const auto recipe =
      run.tasks.add(RecipeRecord{.run = run.id(), .after = {node.after.begin(), node.after.end()}});
  // Its members make its claim, and what they make cannot be made again by a codemod.
  run.tasks.add(TaskRecord{.run = run.id(),
                           .id = node.id,
                           .title = headline(title, limits::title_bytes),
                           .recipe = recipe,
                           .step = Step::check,
                           .claimed = true,
                           .agent_worked = true,
                           .is_group = true,
                           .held = run.spec().preview});
}

std::string title_of(const Draft& draft) {
  return headline(draft.title.empty() ? draft.brief : draft.title, limits::title_bytes);
}

std::string title_of(const RecipeRecord& recipe) {
  if (!recipe.brief.empty()) return replace_all(recipe.brief, "{file}", "each file");
  return recipe.source.errors.empty() ? "Apply the codemod"
                                      : fmt::format("Make `{}` pass", recipe.source.errors);
}

}  // namespace

TaskNumber number_of(const Run& run, const TaskId& id) {
  const auto number = run.tasks.find(id);
  if (!number)
    throw Mistake(fmt::format("unknown task '{}'. Use the id of a task that you added", id.text));
  return *number;
}

void require_room_for(const Run& run, std::size_t tasks) {
  if (run.tasks.size() + tasks <= limits::tasks_per_run) return;
  throw Mistake(
      fmt::format("a run has at most {}. Narrow the job", counted(limits::tasks_per_run, "task")));
}

bool holds_new_tasks(const Run& run) {
  return run.spec().preview || plan_approval::is_pending(run);
}

void add_tasks(Run& run, std::vector<Draft> drafts) {
  require_room_for(run, drafts.size());
  const auto all = group_of_all(run, drafts);
  for (auto& draft : drafts) {
    if (run.spec().atomic && draft.parent.empty()) draft.group = all;
    if (draft.research) draft.group = {};
  }
  const Wiring wiring(run, drafts, true);
  const auto first = run.tasks.size();
  const bool holds = holds_new_tasks(run);
  for (std::size_t i = 0; i < drafts.size(); ++i) {
    const auto& draft = drafts[i];
    const auto recipe = run.tasks.add(RecipeRecord{.run = run.id(),
                                                   .brief = draft.brief,
                                                   .check = draft.check,
                                                   .exec = draft.exec,
                                                   .research = draft.research,
                                                   .after = wiring.after(i),
                                                   .group = draft.group,
                                                   .parent = draft.parent});
    run.tasks.add(TaskRecord{.run = run.id(),
                             .id = draft.id,
                             .title = title_of(draft),
                             .recipe = recipe,
                             .step = draft.exec.empty() ? Step::work : Step::exec,
                             .plan_key = draft.plan_key,
                             .held = holds && !draft.research && draft.parent.empty()});
  }
  for (const auto& node : std::span(wiring.nodes()).subspan(drafts.size())) {
    add_group(run, node, title_of(drafts[node.members.front() - first]));
  }
  run.tasks.admit(first);
}

void add_source(Run& run, RecipeRecord recipe, const std::vector<TaskId>& after) {
  // A plan's items find their own way into the group.
  if (run.spec().atomic && !recipe.source.plan) recipe.group = group_of_all(run);
  const Wiring wiring(run, {{.after = after, .group = recipe.group}}, false);
  recipe.run = run.id();
  recipe.after = wiring.after(0);
  recipe.listing.open = true;
  run.record.edition = std::max(run.record.edition, edition_for(recipe.source));
  const auto& added = run.tasks.recipe(run.tasks.add(std::move(recipe)));
  const auto first = run.tasks.size();
  for (const auto& node : wiring.nodes()) add_group(run, node, title_of(added));
  run.tasks.admit(first);
}

}  // namespace afresh::intake
