#include "cli/settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/quantities.h"
#include "common/errors.h"
#include "common/files.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "orchestrator/server/admission.h"
#include "worker/agent/agent.h"

namespace afresh {
namespace {

using namespace std::chrono_literals;

constexpr std::uint32_t default_window = 128'000;
constexpr std::uint32_t highest_default_ceiling = 80'000;
constexpr std::uint32_t most_of_anything = 100'000'000;
constexpr std::uint64_t most_tokens = 1'000'000'000'000;

Settings default_settings(bool loop, bool on_cluster) {
  const auto parallel_jobs = on_cluster ? 256U : 4U;
  return {.promise = "DONE",
          .limits = {.jobs = loop ? 1U : parallel_jobs,
                     .max_iterations = loop ? 50U : 10U,
                     .max_steps = 100,
                     .max_tokens = 50'000'000,
                     .max_micro_usd = 50'000'000,
                     .max_time = 8h,
                     .command_timeout = 10min,
                     .check_timeout = 2h,
                     .agent_timeout = 1h}};
}

template <class Count>
void set_count(Count& count, std::string_view flag, const std::string& text, std::uint64_t most) {
  if (!text.empty()) count = static_cast<Count>(parse_count(flag, text, most));
}

void set_duration(Duration& duration, std::string_view flag, const std::string& text) {
  if (!text.empty()) duration = parse_duration(flag, text);
}

void apply_limits(Limits& to, const SettingsFlags& flags) {
  set_count(to.jobs, "-j", flags.jobs, limits::slots_per_worker);
  set_count(to.max_iterations, "--max-iterations", flags.max_iterations, most_of_anything);
  set_count(to.max_steps, "--max-steps", flags.max_steps, most_of_anything);
  set_count(to.max_tokens, "--max-tokens", flags.max_tokens, most_tokens);
  if (!flags.max_cost.empty()) to.max_micro_usd = parse_usd("--max-cost", flags.max_cost);
  set_duration(to.max_time, "--max-time", flags.max_time);
  set_duration(to.command_timeout, "--command-timeout", flags.command_timeout);
  set_duration(to.check_timeout, "--check-timeout", flags.check_timeout);
  set_duration(to.agent_timeout, "--agent-timeout", flags.agent_timeout);
}

void apply_model(Model& model, const SettingsFlags& flags) {
  if (!flags.model.empty()) model.name = flags.model;
  if (!flags.base_url.empty()) model.base_url = flags.base_url;
  if (!flags.price.empty()) model.price = parse_price("--price", flags.price);
  if (model.context_window == 0 || !flags.context_window.empty()) {
    model.context_window = default_window;
    set_count(model.context_window, "--context-window", flags.context_window, most_of_anything);
    model.context_ceiling = std::min(model.context_window * 2 / 5, highest_default_ceiling);
  }
  set_count(model.context_ceiling, "--context-ceiling", flags.context_ceiling,
            model.context_window);
}

void require_variable_name(const std::string& name) {
  if (name.find_first_of("= ") == std::string::npos) return;
  throw SettingsError(
      fmt::format("--env takes a variable's name alone. Export it, and give --env {}.",
                  name.substr(0, name.find_first_of("= "))));
}

// The same however an editor saved it.
std::string read_prompt(const std::string& path) {
  std::string text;
  try {
    text = read_file(path == "-" ? "/dev/stdin" : path, 0, 2 * limits::prompt_bytes + 4);
  } catch (const std::system_error& error) {
    throw SettingsError(fmt::format("{}. Give -f a text file.", error.what()));
  }
  if (text.starts_with("\uFEFF")) text.erase(0, std::string_view("\uFEFF").size());
  text = replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
  if (text.size() > limits::prompt_bytes) return text;
  if (text.find('\0') != std::string::npos || valid_utf8(text) != text) {
    throw SettingsError(fmt::format("{} is not UTF-8 text. Save it as UTF-8.", path));
  }
  if (trimmed(text).empty())
    throw SettingsError(fmt::format("{} is empty. Write the prompt in it.", path));
  return std::string(trimmed(text));
}

RunKind kind_of(const RunFlags& flags) {
  if (flags.loop) return RunKind::loop;
  return flags.each.empty() ? RunKind::goal : RunKind::each;
}

std::vector<std::string> globs_from(std::string_view flag, std::vector<std::string> globs) {
  for (auto& glob : globs) {
    while (glob.starts_with("./")) glob.erase(0, 2);
    if (glob.empty() || glob.starts_with('/') || (glob + "/").find("../") != std::string::npos) {
      throw SettingsError(fmt::format(
          "{} takes a glob from the repository's root, like 'src/**/*.py', not '{}'.", flag, glob));
    }
  }
  return globs;
}

}  // namespace

Settings with_flags(Settings settings, const SettingsFlags& flags) {
  require_known_sandbox(flags.sandbox);
  if (!flags.model.empty() && !flags.agent.empty()) {
    throw SettingsError("give --model or --agent, not both.");
  }
  apply_limits(settings.limits, flags);
  if (!flags.agent.empty()) {
    settings.agent = flags.agent;
    settings.model.reset();
  }
  if (!flags.model.empty() && !settings.model) {
    settings.agent.clear();
    settings.model.emplace();
  }
  if (settings.model) {
    apply_model(*settings.model, flags);
  } else if (!(flags.base_url + flags.context_window + flags.context_ceiling + flags.price)
                  .empty()) {
    throw SettingsError(
        "no model is named, yet a flag describes one. Add --model compatible/NAME.");
  }
  if (!flags.max_cost.empty() && !(settings.model && settings.model->price)) {
    throw SettingsError(
        "--max-cost needs a --model with a known price. Give one as --price INPUT/OUTPUT, in US "
        "dollars for a million tokens.");
  }
  if (!flags.max_tokens.empty() && !settings.agent.empty()) {
    throw SettingsError(
        "afresh cannot count an outside agent's tokens. Bound it with --max-iterations or "
        "--max-time.");
  }
  if (!flags.promise.empty()) settings.promise = trimmed(flags.promise);
  for (const auto& name : flags.env) {
    require_variable_name(name);
    settings.env.push_back(name);
  }
  return settings;
}

RunSpec spec_from(const RunFlags& flags, const SettingsFlags& settings, bool on_cluster) {
  if (!flags.prompt.empty() && !flags.prompt_file.empty()) {
    throw SettingsError("give the prompt either as an argument or with -f, not both.");
  }
  RunSpec spec{.kind = kind_of(flags),
               .prompt = flags.prompt_file.empty() ? std::string(trimmed(flags.prompt))
                                                   : read_prompt(flags.prompt_file),
               .globs = globs_from("--each", flags.each),
               .exec = flags.exec,
               .task_check = flags.task_check,
               .protect = globs_from("--protect", flags.protect),
               .require = flags.require,
               .branch = flags.branch,
               .settings = with_flags(default_settings(flags.loop, on_cluster), settings)};
  spec.settings.setup = flags.setup;
  for (const auto& check : flags.checks) {
    if (std::ranges::find(spec.checks, check) == spec.checks.end()) spec.checks.push_back(check);
  }
  if (const auto objection = objection_to(spec)) throw SettingsError(*objection);
  if (spec.settings.model) require_brief_fits(spec.prompt, *spec.settings.model);
  return spec;
}

void require_known_sandbox(const std::string& mode) {
  if (mode.empty() || mode == "auto" || mode == "off") return;
  throw SettingsError(mode == "on"
                          ? "this afresh cannot sandbox commands. Run it in a container or "
                            "a virtual machine, with --sandbox off."
                          : "--sandbox is auto, on or off.");
}

}  // namespace afresh
