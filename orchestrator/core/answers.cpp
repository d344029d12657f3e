#include "orchestrator/core/answers.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/brief_room.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "orchestrator/core/endings.h"
#include "orchestrator/core/listed_tasks.h"
#include "prompts/answers_merge.h"

namespace afresh::answers {
namespace {

// A model that is given more than this at once passes over the middle.
constexpr std::size_t most_answers_per_merge = 20;
constexpr std::size_t most_brief_tokens = 40'000;
// Below this no tree can be built, and the worker says that the context is too small.
constexpr std::size_t least_brief_tokens = 400;
constexpr std::size_t most_words = 3000;
constexpr std::size_t heading_bytes = 120;

// An answer that no merge holds yet.
struct Loose {
  TaskNumber task{};
  TaskNumber first{};  // The earliest question that it covers.
  std::size_t questions{};
};

// In the order of their questions. Empty while a merge has no answer.
std::vector<Loose> loose_answers(const Run& run) {
  std::map<TaskNumber, Loose> loose;
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    const auto& task = run.tasks[number];
    const auto& parts = run.tasks.recipe(task.recipe).merges;
    if (task.state != TaskState::done) {
      if (!parts.empty() && task.state != TaskState::dropped) return {};
      continue;
    }
    Loose answer{number, number, parts.empty() ? 1U : 0U};
    for (const auto part : parts) {
      const auto held = loose.extract(part);
      if (held.empty()) continue;
      answer.first = std::min(answer.first, held.mapped().first);
      answer.questions += held.mapped().questions;
    }
    loose.emplace(number, answer);
  }
  std::vector<Loose> ordered;
  ordered.reserve(loose.size());
  for (const auto& entry : loose) ordered.push_back(entry.second);
  std::ranges::sort(ordered, {}, &Loose::first);
  return ordered;
}

// Any of the run's models may get the task.
std::size_t brief_tokens(const Settings& settings) {
  const auto* model = tightest_model(settings);
  return model ? std::clamp(brief_room(*model), least_brief_tokens, most_brief_tokens)
               : most_brief_tokens;
}

// Packs one level of the tree. Any two merged answers fit one brief, so the levels come to an end.
class Level {
 public:
  explicit Level(Run& run)
      : run_(run),
        question_(excerpt_tokens(run.spec().prompt, brief_tokens(run.spec().settings) / 4)),
        room_(brief_tokens(run.spec().settings) -
              estimate_tokens(opening(limits::tasks_per_run, most_words))) {}

  void take(const Loose& answer) {
    auto text = section(answer);
    const auto tokens = estimate_tokens(text);
    if (used_ + tokens > room_ || parts_.size() == most_answers_per_merge) close();
    parts_.push_back(answer.task);
    sections_ += text;
    used_ += tokens;
    questions_ += answer.questions;
  }

  // An answer on its own waits for the next level, unless it must be shortened to have company.
  void close() {
    if (parts_.size() > 1 || used_ > room_ / 2) add_merge();
    parts_.clear();
    sections_.clear();
    used_ = questions_ = 0;
  }

 private:
  [[nodiscard]] std::string opening(std::size_t questions, std::size_t words) const {
    return fmt::format(prompts::answers_merge, fmt::arg("question", question_),
                       fmt::arg("count", questions), fmt::arg("words", words));
  }

  std::string section(const Loose& answer) {
    const auto& task = run_.tasks[answer.task];
    const bool merged = !run_.tasks.recipe(task.recipe).merges.empty();
    const auto about = merged ? counted(answer.questions, "part") + ", merged" : task.title;
    const auto whole = fmt::format("\n\n## {}\n{}", headline(about, heading_bytes), task.answer);
    auto text = excerpt_tokens(whole, merged ? room_ / 2 : room_);
    if (text != whole) {
      run_.log(LogKind::warning,
               "its answer is too long to merge whole, so its middle is left out of the merge",
               task.id);
    }
    return text;
  }

  void add_merge() {
    auto& tasks = run_.tasks;
    const auto words = std::min(most_words, room_ / 6);
    const auto recipe = tasks.add(RecipeRecord{.run = run_.id(),
                                               .brief = opening(questions_, words) + sections_,
                                               .research = true,
                                               .merges = parts_});
    tasks.add(TaskRecord{.run = run_.id(),
                         .id = {fmt::format("merge-{}", tasks.size() + 1)},
                         .title = "Merge " + counted(questions_, "answer"),
                         .recipe = recipe});
  }

  Run& run_;
  std::string question_;
  std::size_t room_;
  std::vector<TaskNumber> parts_;
  std::string sections_;
  std::size_t used_ = 0;
  std::size_t questions_ = 0;
};

}  // namespace

bool merge_further(Run& run) {
  const auto loose = loose_answers(run);
  if (loose.size() < 2) return false;
  const auto first = run.tasks.size();
  Level level(run);
  for (const auto& answer : loose) level.take(answer);
  level.close();
  run.tasks.admit(first);
  run.log(LogKind::event, fmt::format("merging {} in {}", counted(loose.size(), "answer"),
                                      counted(run.tasks.size() - first, "task")));
  return true;
}

void drop_oversized_merges(Run& run) {
  for (TaskNumber number = 0; number < run.tasks.size(); ++number) {
    const auto& task = run.tasks[number];
    const auto& recipe = run.tasks.recipe(task.recipe);
    if (recipe.merges.empty() || is_settled(task.state)) continue;
    if (estimate_tokens(recipe.brief) <= brief_tokens(run.spec().settings)) continue;
    endings::drop(run, number, "its answers are merged anew, in smaller contexts");
  }
}

TaskId final_task(const Run& run) {
  if (run.tasks.open_count() > 0) return {};
  const auto loose = loose_answers(run);
  return loose.size() == 1 ? run.tasks[loose.front().task].id : TaskId{};
}

Question question_of(const Run& run, const TaskRecord& task) {
  Question question{.merges = !run.tasks.recipe(task.recipe).merges.empty()};
  if (task.state != TaskState::done) question.items = files_of(task);
  return question;
}

}  // namespace afresh::answers
