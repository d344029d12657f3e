#include "cli/options/agent_options.h"

#include <fmt/format.h>

#include <utility>

#include "cli/checkout.h"
#include "cli/options/agent_presets.h"
#include "cli/options/model_table.h"
#include "cli/options/sandbox_options.h"
#include "cli/quantities.h"
#include "cli/spelling.h"
#include "cli/terminal.h"
#include "common/agents/agent_traits.h"
#include "common/errors.h"
#include "common/text/text.h"

namespace afresh {
namespace {

constexpr std::string_view acp_prefix = "acp:";

void use_preset(Settings& settings, const AgentPreset& preset) {
  settings.agent = preset.command;
  settings.outside = preset.agent;
  for (const auto& line : preset.ignored) settings.workspace.excludes += "\n" + line + "\n";
  if (!preset.of_project) return;
  terminal::say(fmt::format("The repository's afresh.toml makes {} run: {}", preset.agent.name,
                            excerpt(preset.command, 200)));
  // Only a person may let a repository's command out of the sandbox.
  if (settings.sandbox.mode == SandboxMode::automatic) settings.sandbox.mode = SandboxMode::on;
  for (const auto& command : {preset.command, preset.agent.probe}) {
    require_no_outside_path(command, "the repository's preset " + preset.agent.name,
                            settings.sandbox, /*local=*/false);
  }
}

void choose(Settings& settings, const std::string& text) {
  settings.model.reset();
  settings.agent = text;
  settings.outside = {};
  if (text.starts_with(acp_prefix)) {
    settings.agent = trimmed(text.substr(acp_prefix.size()));
    settings.outside.format = AgentFormat::acp;
    if (!settings.agent.empty()) return;
    throw SettingsError("--agent acp: needs a command after it, like 'acp:gemini --acp'.");
  }
  if (!is_preset_name(text)) return;
  const auto presets = agent_presets(read_config(Checkout::here().root()));
  const auto found = presets.find(key_spelling(text));
  if (found != presets.end()) use_preset(settings, found->second);
}

void look_up_prices(OutsideAgent& agent, const std::string& models_file) {
  const auto built_in = ModelTable::built_in();
  const auto users = ModelTable::users(models_file);
  if (agent.format != AgentFormat::claude) {
    const auto stated = users.find(agent.model).price;
    agent.price = stated ? stated : built_in.find(agent.model).price;
    return;
  }
  // Its model may be an alias, or change on the way, and each reply names the true one.
  agent.models.clear();
  for (const auto* table : {&users, &built_in}) {
    for (const auto& [name, entry] : table->entries()) {
      const auto bare = name.substr(name.rfind('/') + 1);
      if (!entry.price || (table == &built_in && !bare.starts_with("claude"))) continue;
      Model model{.name = "anthropic/" + bare, .context_window = entry.window};
      set_price(model, *entry.price);
      model.name = bare;
      agent.models.push_back(std::move(model));
    }
  }
}

// Those that mean the same for an outside agent.
void take_model_flags(Settings& settings, ModelFlags& models) {
  auto& agent = settings.outside;
  if (!models.context_ceiling.empty() && !reports_context(agent)) {
    throw SettingsError(fmt::format(
        "{} does not tell how full its context is while it works. Leave out --context-ceiling.",
        agent_name(settings)));
  }
  set_count(agent.context_ceiling, "--context-ceiling", std::exchange(models.context_ceiling, {}),
            most_of_anything);
  for (const auto& text : std::exchange(models.prices, {})) agent.price = price_from(text);
  models.models_file.clear();
}

}  // namespace

void declare(Verb& verb, AgentFlags& flags) {
  verb.option("--agent", "NAME|COMMAND", flags.agent,
              "claude, codex, gemini, opencode, aider, acp:COMMAND or a shell command")
      .offers({"claude", "codex", "gemini", "opencode", "aider"});
  verb.option("--agent-model", "NAME", flags.model, "That agent's model, as it names it");
  verb.option("--agent-arg", "WORD", flags.args,
              "One more argument for it, as in --agent-arg=--oss (repeats)");
}

ModelFlags apply_flags(Settings& settings, const AgentFlags& flags, ModelFlags models) {
  if (!models.model.empty() && !flags.agent.empty()) {
    throw SettingsError(
        "give --model or --agent, not both. An outside agent's own model is --agent-model.");
  }
  if (!flags.agent.empty()) choose(settings, flags.agent);
  auto& agent = settings.outside;
  if (!models.model.empty()) agent = {};
  if (agent == OutsideAgent{}) {
    if (flags.model.empty() && flags.args.empty()) return models;
    throw SettingsError(
        "--agent-model and --agent-arg are for a preset, such as --agent claude. A shell command "
        "takes its arguments inside its quotes.");
  }
  if (!flags.model.empty()) agent.model = flags.model;
  agent.args.insert(agent.args.end(), flags.args.begin(), flags.args.end());
  if (!reports_usage(agent)) return models;
  if (!(flags.agent + flags.model + models.models_file).empty()) {
    look_up_prices(agent, models.models_file);
  }
  take_model_flags(settings, models);
  return models;
}

void require_counted(const Settings& settings, bool tokens, bool cost) {
  const auto& agent = settings.outside;
  if (!tokens && !cost) return;
  const auto* flag = cost ? "--max-cost" : "--max-tokens";
  if (!reports_usage(agent)) {
    throw SettingsError(fmt::format(
        "{} needs a --model or a preset: afresh cannot count what a shell command spends. Bound it "
        "with --max-iterations or --max-time.",
        flag));
  }
  if (cost && !reports_cost(agent)) {
    throw SettingsError(fmt::format(
        "--max-cost needs a price, as {} tells only its tokens. Name a known model in "
        "--agent-model, or give --price INPUT/OUTPUT, in US dollars for a million tokens.",
        agent_name(settings)));
  }
  if (agent.format == AgentFormat::acp) {
    terminal::say(
        fmt::format("warning: {} holds only if this agent reports what it spends.", flag));
  }
}

}  // namespace afresh
