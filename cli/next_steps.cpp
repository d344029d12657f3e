#include "cli/next_steps.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/homecoming.h"
#include "cli/run_facts.h"
#include "common/agents/agent_traits.h"
#include "common/text/file_placeholder.h"
#include "common/text/units.h"

namespace afresh {
namespace {

// The flag with which `retry` would mend the recipe. Empty if no task has failed.
std::string_view mending_flag(const RunStatus& status) {
  const auto& spec = status.spec;
  if (spec.kind != RunKind::each && spec.kind != RunKind::plan) return {};
  const auto is_sound = [](const TaskView& task) {
    return task.cause.empty() || is_failed_update(task);
  };
  if (std::ranges::all_of(status.tasks, is_sound)) return {};
  return has_agent(spec.settings) ? "--prompt TEXT" : "--exec COMMAND";
}

// Twice the cap that stopped the run, as a flag. The reason starts with that flag's name.
std::string higher_cap(const RunStatus& status) {
  const auto& limits = status.spec.settings.limits;
  if (status.reason.starts_with("--max-time"))
    return "--max-time " + format_duration(2 * std::max(limits.max_time, status.elapsed));
  if (status.reason.starts_with("--max-cost"))
    return "--max-cost " + format_usd(2 * limits.max_micro_usd).substr(1);
  return fmt::format("--max-tokens {}", 2 * limits.max_tokens);
}

// Commands, each with what it is for.
class Steps {
 public:
  explicit Steps(std::string flags) : flags_(std::move(flags)) {}

  void add(std::string_view verb, std::string_view arguments, std::string_view purpose) {
    add_other(
        fmt::format("afresh {} {}{}{}", verb, flags_, arguments.empty() ? "" : " ", arguments),
        purpose);
  }

  void add_other(const std::string& command, std::string_view purpose) {
    steps_.emplace_back(command, purpose);
    width_ = std::max(width_, command.size());
  }

  // Each purpose stands beside its command, or, in a narrow window, above it.
  [[nodiscard]] Lines lines(std::size_t indent, std::size_t columns) const {
    const auto start = indent + width_ + 2;
    const bool beside = std::ranges::all_of(
        steps_, [&](const auto& step) { return start + 2 + step.second.size() <= columns; });
    Lines all;
    for (const auto& [command, purpose] : steps_) {
      const Line comment(fmt::format("# {}", purpose), Ink::dim);
      if (!beside) all.push_back(Line().pad_to(indent).add(comment));
      all.push_back(Line().pad_to(indent).add(command, Ink::cyan));
      if (beside) all.back().pad_to(start).add(comment);
    }
    return all;
  }

 private:
  std::string flags_;
  std::vector<std::pair<std::string, std::string_view>> steps_;
  std::size_t width_ = 0;
};

// For the first of each kind of need.
void add_replies(Steps& steps, const RunStatus& status) {
  if (!takes_replies(status)) return;
  if (awaits_plan_approval(status)) {
    steps.add("approve", "", "start on the plan");
    steps.add("reject", "TEXT", "say what is wrong with it");
  }
  const auto& tasks = status.tasks;
  if (const auto task = std::ranges::find(tasks, TaskState::blocked, &TaskView::state);
      task != tasks.end()) {
    steps.add("answer", task->id.text + " TEXT", "answer its question");
  }
  if (const auto task = std::ranges::find_if(tasks, &TaskView::awaits_review);
      task != tasks.end()) {
    steps.add("diff", task->id.text, "read its change");
    steps.add("approve", task->id.text, "let it land");
    steps.add("reject", task->id.text + " TEXT", "send it back");
  }
}

void add_ways_on(Steps& steps, const RunStatus& status) {
  if (status.state == RunState::running) {
    steps.add("attach", "", "follow it");
  } else if (status.state != RunState::done) {
    steps.add("log", "", "see what happened");
  }
  if (status.state == RunState::stopped && status.cause == StopCause::cap) {
    steps.add("resume", higher_cap(status), "go on, with a higher cap");
  } else if (status.state == RunState::stopped) {
    steps.add("resume", "", "go on, once that is mended");
  } else if (status.state == RunState::paused || status.state == RunState::incomplete) {
    steps.add("resume", "", "go on");
  }
  if (const auto flag = mending_flag(status);
      !flag.empty() && status.state != RunState::running && status.state != RunState::cancelled) {
    steps.add("retry", flag, "mend the recipe, and rerun what did not land");
  }
  if (!has_agent(status.spec.settings) && std::ranges::any_of(status.tasks, is_failed_update)) {
    steps.add("update", "--agent NAME", "have an agent mend the merge");
  }
}

void add_results(Steps& steps, const RunStatus& status, const ReportContext& context) {
  if (status.spec.kind == RunKind::ask && status.task_count > 1)
    steps.add("answers", "", "read each answer in full");
  const bool has_landed = status.head != status.spec.base;
  if (has_landed) steps.add("diff", "", "review what landed");
  if (!context.fetched && makes_branch(status.spec)) {
    steps.add("fetch", "", "bring the branch and refs here");
  } else if (has_landed && status.state == RunState::running) {
    const auto branch =
        context.left_alone.empty() ? shell_quoted(status.spec.branch) : head_ref(status.run);
    steps.add_other("git merge " + branch, "take it");
  } else if (has_landed) {
    steps.add("merge", "", "take it");
  }
}

Steps steps_for(const RunStatus& status, const ReportContext& context) {
  Steps steps(context.flags);
  add_replies(steps, status);
  add_ways_on(steps, status);
  add_results(steps, status, context);
  return steps;
}

}  // namespace

std::string next_commands(const RunStatus& status, const ReportContext& context) {
  return text_of(steps_for(status, context).lines(0, unbounded), false);
}

Lines next_part(const RunStatus& status, const ReportContext& context, std::size_t columns) {
  auto steps = steps_for(status, context);
  if (status.state != RunState::running && status.head != status.spec.base)
    steps.add("report", fmt::format("-o {}.html", status.run.text), "write it all up");
  auto lines = steps.lines(2, columns);
  if (!lines.empty()) lines.insert(lines.begin(), {Line(), Line("Next", Ink::bold)});
  return lines;
}

}  // namespace afresh
