#include "orchestrator/core/waves.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/task_states.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/endings.h"
#include "orchestrator/core/listed_tasks.h"

namespace afresh::waves {
namespace {

// Mending one error often uncovers others, so one bad wave proves nothing.
constexpr unsigned max_stalls = 2;
constexpr std::size_t max_files_named = 5;

using Files = std::set<std::string>;

// What the waves so far have done about the files that the command now names.
struct Review {
  Files tried{};
  Files taken{};  // By a task that is open, or that has failed and would only fail again.
  std::optional<TaskNumber> open{};
  bool changed{};   // The last wave changed something...
  bool advanced{};  // ...and a file is clean for the first time.
};

void settle_clean(Run& run, const TaskRecord& task) {
  if (is_finished(task.state)) {
    // The command is the check that failed without its work.
    if (!task.failed_at_start) run.tasks.edit(task.number).failed_at_start = true;
  } else if (is_stuck(task.state)) {
    endings::end(run, task.number, TaskState::dropped, "other work has mended its errors");
  }
}

// A retry by the scheduler gives a task a copy of its recipe.
bool is_from(const Run& run, const TaskRecord& task, const RecipeRecord& recipe) {
  const auto& its = run.tasks.recipe(task.recipe);
  return its.source == recipe.source && its.group == recipe.group;
}

Review review(Run& run, const RecipeRecord& recipe, const Files& broken) {
  Review result;
  Files once_clean;
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    const auto& task = run.tasks[number];
    if (!is_from(run, task, recipe)) continue;
    const auto files = files_of(task);
    const bool was_clean = task.failed_at_start;
    const bool clean =
        std::ranges::none_of(files, [&](const auto& file) { return broken.contains(file); });
    if (number >= recipe.listing.first_task && is_finished(task.state)) {
      result.changed = result.changed || task.has_work || !task.landed.empty();
      result.advanced = result.advanced || (clean && !once_clean.contains(task.file));
    } else if (was_clean) {
      once_clean.insert(files.begin(), files.end());
    }
    result.tried.insert(files.begin(), files.end());
    if (clean) settle_clean(run, task);
    if (!clean && !is_finished(task.state)) result.taken.insert(files.begin(), files.end());
    if (is_open(task.state)) result.open = number;
  }
  return result;
}

void give_up(Run& run, const RecipeRecord& recipe, const ItemList& list, std::string_view why) {
  std::vector<std::string> names;
  for (const auto& item : list.items) {
    if (names.size() < max_files_named) names.push_back(valid_utf8(item.file));
  }
  auto& listing = run.tasks.edit_recipe(recipe.number).listing;
  listing.failure = fmt::format("{} still gives {} in {}{}, and {}", name_of(recipe),
                                counted(list.error_count, "error"), fmt::join(names, ", "),
                                names.size() < list.items.size() ? ", ..." : "", why);
  run.log(LogKind::warning, listing.failure);
  if (run.spec().kind == RunKind::goal) {
    run.record.scheduler.results.push_back("add_each: " + listing.failure);
    run.record.scheduler.wanted = true;
  }
  run.tasks.set_listing_open(recipe.number, false);
}

void start_wave(Run& run, const RecipeRecord& recipe, const std::vector<Item>& items,
                const Files& tried) {
  const auto first = run.tasks.size();
  add_file_tasks(run, recipe, items);
  auto& listing = run.tasks.edit_recipe(recipe.number).listing;
  listing.first_task = first;
  listing.end_task = run.tasks.size();
  // Questions mend no errors, so they are asked once.
  if (recipe.research) run.tasks.set_listing_open(recipe.number, false);
  if (!run.has_agent()) return;
  // The codemod has had its turn at these.
  for (auto number = first; number < run.tasks.size(); ++number) {
    if (tried.contains(run.tasks[number].file)) run.tasks.edit(number).step = Step::work;
  }
}

// The group must pass the command as a whole, whatever becomes of the waves.
void hold_group_to(Run& run, const RecipeRecord& recipe) {
  const auto* group = run.tasks.group_of(recipe.number);
  if (!group) return;
  auto& edited = run.tasks.edit(group->number);
  const Command check{recipe.source.errors};
  if (std::ranges::count(edited.extra_checks, check) == 0) edited.extra_checks.push_back(check);
  if (recipe.listing.commit == group->base) edited.baseline_known = edited.failed_at_start = true;
}

// The command would go on failing, on errors that the group is not there to mend.
void release_group_from(Run& run, const RecipeRecord& recipe) {
  if (const auto* group = run.tasks.group_of(recipe.number))
    std::erase(run.tasks.edit(group->number).extra_checks, Command{recipe.source.errors});
}

void finish(Run& run, const RecipeRecord& recipe, std::uint32_t errors_left_out) {
  if (errors_left_out == 0) {
    run.log(LogKind::event, name_of(recipe) + " passes");
  } else {
    run.log(LogKind::warning, fmt::format("{} still gives {}, but only in files that are left out",
                                          name_of(recipe), counted(errors_left_out, "error")));
    release_group_from(run, recipe);
  }
  run.tasks.set_listing_open(recipe.number, false);
}

}  // namespace

bool under_way(const Run& run, const RecipeRecord& recipe) {
  constexpr std::array states{TaskState::ready,   TaskState::running, TaskState::queued,
                              TaskState::staging, TaskState::waiting, TaskState::reviewing};
  return std::ranges::any_of(states, [&](TaskState state) {
    const auto& tasks = run.tasks.in(state);
    const auto found = tasks.lower_bound(recipe.listing.first_task);
    return found != tasks.end() && *found < recipe.listing.end_task;
  });
}

void take(Run& run, const RecipeRecord& recipe, const ItemList& list) {
  Files broken;
  for (const auto& item : list.items) broken.insert(item.file);
  const auto past = review(run, recipe, broken);
  auto& listing = run.tasks.edit_recipe(recipe.number).listing;
  if (list.items.empty()) {
    finish(run, recipe, list.error_count);
    return;
  }
  hold_group_to(run, recipe);
  const bool fewer = listing.fewest_errors == 0 || list.error_count < listing.fewest_errors;
  if (fewer) listing.fewest_errors = list.error_count;
  listing.stalls = fewer || past.advanced ? 0 : listing.stalls + 1;
  std::vector<Item> items;
  std::ranges::copy_if(list.items, std::back_inserter(items),
                       [&](const Item& item) { return !past.taken.contains(item.file); });
  if (items.empty() && past.open) {
    listing.first_task = *past.open;
    listing.end_task = *past.open + 1;
  } else if (items.empty()) {
    give_up(run, recipe, list, "their tasks have failed");
  } else if (!fewer && !past.changed) {
    give_up(run, recipe, list, "the last wave changed nothing");
  } else if (listing.stalls >= max_stalls) {
    give_up(run, recipe, list, fmt::format("{} waves in a row did not help", max_stalls));
  } else {
    start_wave(run, recipe, items, past.tried);
    run.log(LogKind::event,
            fmt::format("wave {}: {} gives {} in {}", listing.wave + 1, name_of(recipe),
                        counted(list.error_count, "error"), counted(list.items.size(), "file")));
  }
}

void try_again(Run& run) {
  for (std::uint32_t number = 0; number < run.tasks.recipe_count(); ++number) {
    const auto& recipe = run.tasks.recipe(number);
    if (recipe.source.errors.empty() || recipe.listing.failure.empty()) continue;
    // A group that is whole takes no more tasks. Its own loop mends what is left.
    const auto* group = run.tasks.group_of(number);
    if (group && !takes_members(*group)) continue;
    auto& listing = run.tasks.edit_recipe(number).listing;
    listing.failure.clear();
    listing.fewest_errors = 0;
    run.tasks.set_listing_open(number, true);
  }
}

}  // namespace afresh::waves
