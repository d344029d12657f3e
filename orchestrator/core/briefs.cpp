#include "orchestrator/core/briefs.h"

#include <fmt/format.h>

#include <ranges>

#include "common/limits.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/listed_tasks.h"
#include "orchestrator/core/task_orders.h"

namespace afresh {
namespace {

constexpr std::size_t max_members_named = 12;
constexpr std::size_t member_brief_bytes = 600;

std::string_view noun_for(const Source& source) {
  if (!source.from.empty()) return "item";
  return source.dirs.empty() ? "file" : "folder";
}

std::string file_brief(const RecipeRecord& recipe, const TaskRecord& task) {
  const auto names = valid_utf8(fmt::format("{}", fmt::join(files_of(task), ", ")));
  if (names_file(recipe.brief)) return replace_all(recipe.brief, "{file}", names);
  if (!recipe.brief.empty()) {
    return fmt::format("{}\n\nYour {}{}: {}", recipe.brief, noun_for(recipe.source),
                       task.more_files.empty() ? "" : "s", names);
  }
  if (recipe.exec.empty()) return fmt::format("Mend the errors in {}.", names);
  return fmt::format("The codemod `{}` should have changed {}. Finish that change by hand.",
                     display({recipe.exec, task.file}), names);
}

std::string errors_part(const RecipeRecord& recipe, const TaskRecord& task) {
  if (recipe.source.errors.empty()) return {};
  return fmt::format(
      "\n\n`{}` reports these errors. Mend their cause, and do not hide them. Errors in other "
      "files are being mended by others.\n{}",
      recipe.source.errors, trimmed(task.errors));
}

std::string group_brief(const Run& run, const TaskRecord& group) {
  std::string text =
      "Several tasks have together made one change, which is in your files. It must pass the "
      "checks as a whole. Mend what is left, and undo none of it. The tasks were:";
  std::set<std::uint32_t> told;
  for (const auto number : run.tasks.family_of(group).members) {
    const auto& member = run.tasks[number];
    if (!told.insert(member.recipe).second) continue;
    const auto& recipe = run.tasks.recipe(member.recipe);
    text += "\n- " + excerpt(member.file.empty() ? recipe.brief : file_brief(recipe, member),
                             member_brief_bytes);
    if (told.size() == max_members_named) break;
  }
  // A group has no words of its own until a retry brings some.
  const auto own = trimmed(run.tasks.recipe(group.recipe).brief);
  return own.empty() ? text : fmt::format("{}\n\n{}", text, own);
}

}  // namespace

std::string brief_of(const Run& run, const TaskRecord& task) {
  const auto& recipe = run.tasks.recipe(task.recipe);
  if (task.is_group) return group_brief(run, task);
  if (!task.file.empty()) return file_brief(recipe, task) + errors_part(recipe, task);
  const auto& advice = run.spec().prompt;
  return task.plan_key.empty() || advice.empty() ? recipe.brief : recipe.brief + "\n\n" + advice;
}

std::string job_of(const Run& run, std::size_t max_bytes) {
  const auto& spec = run.spec();
  auto text = spec.prompt.empty() && !spec.exec.empty()
                  ? fmt::format("Apply the codemod `{}`.", spec.exec)
                  : spec.prompt;
  // The run's own recipe loses its globs once it has been listed.
  const auto source = name_of(RecipeRecord{.globs = spec.globs, .source = spec.source});
  if (spec.kind == RunKind::plan) {
    text = fmt::format("Carry out the plan {}. {}", source, text);
  } else if (spec.kind == RunKind::each) {
    text = fmt::format("For each item of {}: {}", source, text.empty() ? "mend its errors." : text);
  }
  return excerpt(trimmed(text), max_bytes);
}

std::string subject_of(const Run& run, const TaskRecord& task) {
  const auto& recipe = run.tasks.recipe(task.recipe);
  if (task.file.empty()) {
    const bool one_of_many = is_the_loop(run, task) && !trimmed(task.summary).empty();
    return one_of_many ? task.summary : task.title;
  }
  if (names_file(recipe.brief)) return replace_all(recipe.brief, "{file}", task.title);
  if (!recipe.brief.empty()) return task.title + ": " + recipe.brief;
  return (recipe.source.errors.empty() ? "Apply the codemod to " : "Mend the errors in ") +
         task.title;
}

std::string account_of(const Run& run, const TaskRecord& task) {
  if (!task.is_group) return task.summary;
  const auto& members = run.tasks.family_of(task).members;
  auto text = fmt::format("{} as one change:", counted(members.size(), "task"));
  for (const auto number : members | std::views::take(max_members_named)) {
    text += "\n- " + headline(run.tasks[number].title, limits::title_bytes);
  }
  if (members.size() > max_members_named)
    text += fmt::format("\n- and {} more", format_count(members.size() - max_members_named));
  if (!task.summary.empty()) text += "\n\n" + task.summary;
  return excerpt(text, limits::summary_bytes);
}

}  // namespace afresh
