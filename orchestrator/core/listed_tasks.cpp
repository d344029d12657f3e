#include "orchestrator/core/listed_tasks.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/limits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/intake.h"

namespace afresh {
namespace {

TaskRecord task_for(const Run& run, const RecipeRecord& recipe, std::span<const Item> items) {
  // The group of --atomic comes first, and takes no number from the files.
  const auto count = run.tasks.size() + (run.spec().atomic ? 0 : 1);
  TaskRecord task{.run = run.id(),
                  .id = run.tasks.free_id(fmt::format("f{}", count)),
                  .title = valid_utf8(items.front().file),
                  .recipe = recipe.number,
                  .file = items.front().file,
                  .step = recipe.exec.empty() ? Step::work : Step::exec,
                  .held = intake::holds_new_tasks(run)};
  for (const auto& item : items.subspan(1)) task.more_files.push_back(item.file);
  if (items.size() > 1) task.title += fmt::format(" and {} more", items.size() - 1);
  std::string errors;
  for (const auto& item : items) {
    if (!item.errors.empty()) errors += fmt::format("{}\n", trimmed(item.errors));
  }
  task.errors = excerpt(errors, limits::failure_bytes);
  return task;
}

// A plan is listed after each landing, so its listing keeps count of the flaws that it has told of.
void warn_of_skipped(Run& run, std::span<const Item> items) {
  const auto is_skipped = [](const Item& item) { return !item.errors.empty(); };
  const auto count = static_cast<std::uint32_t>(std::ranges::count_if(items, is_skipped));
  if (std::exchange(run.tasks.edit_recipe(0).listing.skipped, count) == count) return;
  for (const auto& item : items) {
    if (!is_skipped(item)) continue;
    run.log(LogKind::warning, fmt::format("'{}', which was added to {}, is skipped: {}", item.title,
                                          name_of(run.tasks.recipe(0)), item.errors));
  }
}

// An order holds a task's names for each of its checks, and its brief holds them for each `{file}`.
void require_names_fit(const RecipeRecord& recipe, std::span<const Item> items, std::size_t chunk) {
  const auto copies = std::max<std::size_t>(
      replace_all(recipe.brief, "{file}", "{file}.").size() - recipe.brief.size(), 1);
  std::size_t bytes = 0;
  for (std::size_t i = 0; i < items.size(); ++i) {
    bytes = (i % chunk == 0 ? 0 : bytes) + items[i].file.size();
    if (copies * bytes <= limits::chunk_check_bytes) continue;
    throw Mistake(fmt::format(
        "the names of one task come to over {} MiB. {}", limits::chunk_check_bytes / limits::mib,
        copies > 1 ? "Write {file} less often in the prompt, or lower --chunk" : "Lower --chunk"));
  }
}

}  // namespace

void add_file_tasks(Run& run, const RecipeRecord& recipe, std::span<const Item> items) {
  const std::size_t chunk = std::max(recipe.source.chunk, 1U);
  intake::require_room_for(run, (items.size() + chunk - 1) / chunk);
  require_names_fit(recipe, items, chunk);
  const auto first = run.tasks.size();
  for (std::size_t i = 0; i < items.size(); i += chunk) {
    run.tasks.add(task_for(run, recipe, items.subspan(i, std::min(chunk, items.size() - i))));
  }
  run.tasks.admit(first);
}

void add_plan_tasks(Run& run, std::span<const Item> items) {
  if (items.empty()) return;
  warn_of_skipped(run, items);
  const auto known = run.tasks.size();
  std::map<std::string, TaskId> by_key;
  for (TaskNumber number = 0; number < known; ++number) {
    by_key[run.tasks[number].plan_key] = run.tasks[number].id;
  }
  // An item that was put in between may have taken the id that an older one had.
  std::map<TaskId, TaskId> ids;
  for (const auto& item : items) {
    ids[item.id] = by_key.contains(item.key) ? by_key[item.key] : run.tasks.free_id(item.id.text);
  }
  std::vector<Draft> drafts;
  for (const auto& item : items) {
    if (by_key.contains(item.key) || !item.errors.empty()) continue;
    if (item.exec.empty() && !run.has_agent() && !run.spec().preview) {
      throw Mistake(
          fmt::format("no model is named, and the item '{}' has no `exec:`. Give --model "
                      "PROVIDER/NAME, or --agent COMMAND.",
                      headline(item.title, limits::title_bytes)));
    }
    auto& draft = drafts.emplace_back(Draft{.id = ids[item.id],
                                            .title = item.title,
                                            .brief = item.brief,
                                            .check = item.check,
                                            .group = item.group,
                                            .exec = item.exec,
                                            .plan_key = item.key});
    for (const auto& id : item.after) {
      if (ids.contains(id) || run.tasks.find(id))
        draft.after.push_back(ids.contains(id) ? ids[id] : id);
    }
  }
  if (drafts.empty()) return;
  const auto news =
      fmt::format("{} from {}", counted(drafts.size(), known == 0 ? "task" : "new task"),
                  name_of(run.tasks.recipe(0)));
  intake::add_tasks(run, std::move(drafts));
  run.log(LogKind::event, news);
}

std::string name_of(const RecipeRecord& recipe) {
  const auto& source = recipe.source;
  if (source.plan) return valid_utf8(source.plan->path);
  if (const auto command = source.from + source.errors; !command.empty()) {
    return fmt::format("`{}`", headline(command, log_line_bytes));
  }
  if (!source.dirs.empty()) return fmt::format("the folders {}", fmt::join(source.dirs, " "));
  return fmt::format("{}", fmt::join(recipe.globs, " "));
}

std::vector<std::string> files_of(const TaskRecord& task) {
  auto files = task.more_files;
  if (!task.file.empty()) files.insert(files.begin(), task.file);
  return files;
}

}  // namespace afresh
