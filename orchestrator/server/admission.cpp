#include "orchestrator/server/admission.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/agents/agent_traits.h"
#include "common/limits.h"
#include "common/text/file_placeholder.h"
#include "orchestrator/scheduler/digest.h"

namespace afresh {
namespace {

constexpr std::size_t max_list_entries = 256;

struct Given {
  std::string_view name;
  std::vector<std::string> values;
};

std::optional<std::string> objection_to_sizes(std::initializer_list<Given> all) {
  for (const auto& [name, values] : all) {
    std::size_t bytes = 0;
    for (const auto& value : values) {
      if (value.find('\0') != std::string::npos)
        return fmt::format("{} holds a NUL character. Remove it.", name);
      if (value.size() > limits::command_bytes) {
        return fmt::format("{} is over {} KiB. Shorten it, or put a long command in a script.",
                           name, limits::command_bytes / limits::kib);
      }
      bytes += value.size();
    }
    if (values.size() > max_list_entries || bytes > limits::prompt_bytes) {
      return fmt::format("{} is given over {} times, or is over {} KiB in all. Give fewer.", name,
                         max_list_entries, limits::prompt_bytes / limits::kib);
    }
  }
  return std::nullopt;
}

std::optional<std::string> objection_to_planner(const Settings& settings) {
  const auto& model = settings.scheduler_model ? settings.scheduler_model : settings.model;
  if (!model && settings.agent.empty()) {
    return "a goal needs a model or an agent: give --model PROVIDER/NAME, or --agent NAME.";
  }
  if (!model) return std::nullopt;
  if (model->context_ceiling >= scheduler_minimum_tokens()) return std::nullopt;
  return fmt::format(
      "a context ceiling of {} tokens is too low for the scheduler, which needs "
      "{}. Raise --context-window or --context-ceiling.",
      model->context_ceiling, scheduler_minimum_tokens());
}

std::optional<std::string> objection_to_source(const RunSpec& spec) {
  const auto& source = spec.source;
  const bool has_items =
      !spec.globs.empty() || !source.dirs.empty() || !(source.from + source.errors).empty();
  if ((spec.kind == RunKind::each) != has_items && spec.kind != RunKind::ask) {
    return "only `afresh run --each` and `afresh ask` make a task of each file.";
  }
  if ((spec.kind == RunKind::plan) != source.plan.has_value()) return "give --plan FILE by itself.";
  if (spec.kind != RunKind::each && !spec.exec.empty()) {
    return "--exec runs once for each file, so it needs --each GLOB.";
  }
  if (spec.pilot > 0 && spec.kind != RunKind::each && spec.kind != RunKind::plan) {
    return "--pilot samples a list of tasks, so it needs --each GLOB or --plan FILE.";
  }
  if (spec.atomic && (spec.kind == RunKind::loop || spec.kind == RunKind::ask))
    return "--atomic is for `afresh run`.";
  if (source.chunk > limits::files_per_task ||
      source.chunk * (spec.task_check.size() + source.eliminate.size()) >
          limits::chunk_check_bytes) {
    return fmt::format("--chunk is at most {}, and less with a long --task-check. Lower it.",
                       limits::files_per_task);
  }
  return std::nullopt;
}

std::optional<std::string> objection_to_work(const RunSpec& spec) {
  const auto& settings = spec.settings;
  const bool is_goal = spec.kind == RunKind::goal;
  if (auto objection = is_goal ? objection_to_planner(settings) : std::nullopt) return objection;
  const bool does_nothing = spec.preview && !is_goal;
  if (!has_agent(settings) && spec.exec.empty() && !does_nothing && !spec.source.plan) {
    return "no model is named. Give --model PROVIDER/NAME, or --agent NAME.";
  }
  if (auto objection = objection_to_source(spec)) return objection;
  const auto& review = settings.review;
  if ((review.agent || !review.judge.empty()) && !has_agent(settings) && !spec.preview) {
    return fmt::format("{} needs a model or an agent: give --model PROVIDER/NAME, or --agent NAME.",
                       review.agent ? "--review agent" : "--judge");
  }
  const bool says_what =
      spec.source.plan || !(spec.prompt + spec.exec + spec.source.errors).empty();
  if (!says_what && !does_nothing) {
    return "there is nothing to do: give a goal or prompt in quotes, or -f FILE.";
  }
  if (std::ranges::any_of(spec.checks, names_file)) {
    return "--check judges the whole branch, so it has no {file}. Use --task-check.";
  }
  if ((spec.kind == RunKind::loop || spec.kind == RunKind::plan) && names_file(spec.task_check)) {
    return fmt::format(
        "a {} has no {{file}}. Name the file in --task-check, or use `afresh run --each`.",
        name_of(spec.kind));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> objection_to(const Settings& settings) {
  const auto& l = settings.limits;
  const auto shortest = std::min({l.max_time, l.command_timeout, l.check_timeout, l.agent_timeout});
  if (std::min({l.jobs, l.max_iterations, l.max_steps}) == 0 || l.max_tokens == 0 ||
      shortest <= Duration::zero()) {
    return "every limit must be above zero.";
  }
  if (settings.model && !settings.agent.empty()) return "give --model or --agent, not both.";
  if (settings.review.judge.size() > limits::advice_bytes) {
    return fmt::format(
        "--judge is over {} bytes. Put more in a file of the repository, and name it.",
        limits::advice_bytes);
  }
  const auto& agent = settings.outside;
  return objection_to_sizes(
      {{"--agent", {settings.agent}},
       {"a command of the agent's preset",
        {agent.work_args, agent.sandboxed_args, agent.plan_args, agent.probe}},
       {"`keys` of the agent's preset", agent.keys},
       {"--agent-model", {agent.model}},
       {"--agent-arg", agent.args},
       {"--completion-promise", {settings.promise}},
       {"--setup", {settings.setup}},
       {"--env", settings.env}});
}

std::optional<std::string> objection_to(const RunSpec& spec) {
  if (spec.prompt.size() > limits::prompt_bytes) {
    return fmt::format(
        "the prompt is over {} KiB. Keep the detail in files of the repository, and "
        "name them in the prompt.",
        limits::prompt_bytes / limits::kib);
  }
  if (spec.checks.size() > limits::checks_per_run) {
    return fmt::format("a run has at most {} checks. Join some in a script.",
                       limits::checks_per_run);
  }
  const auto& source = spec.source;
  auto too_large = objection_to_sizes({{"--each", spec.globs},
                                       {"--each-dir", source.dirs},
                                       {"--each-from", {source.from}},
                                       {"--each-error", {source.errors}},
                                       {"--exclude", source.exclude},
                                       {"--matching", {source.matching}},
                                       {"--eliminate", {source.eliminate}},
                                       {"--exec", {spec.exec}},
                                       {"--check", spec.checks},
                                       {"--task-check", {spec.task_check}},
                                       {"--protect", spec.protect},
                                       {"--require", spec.require},
                                       {"--branch", {spec.branch}},
                                       {"git's user.name", {spec.author.name}},
                                       {"git's user.email", {spec.author.email}}});
  if (too_large) return too_large;
  if (auto objection = objection_to(spec.settings)) return objection;
  return objection_to_work(spec);
}

RunId free_name(const Core& core, const std::set<RunId>& reserved, const StartRun& start) {
  const auto is_free = [&](const RunId& name) {
    const auto* run = core.find(name);
    const bool stillborn = run && !run->record.begun && run->record.state == RunState::stopped;
    return (!run || stillborn) && !reserved.contains(name);
  };
  if (!start.name.empty()) return is_free(start.name) ? start.name : RunId{};
  for (std::uint64_t number = std::max(start.first_number, 1U);; ++number) {
    if (RunId name{fmt::format("r{}", number)}; is_free(name)) return name;
  }
}

}  // namespace afresh
