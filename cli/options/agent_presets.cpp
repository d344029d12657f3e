#include "cli/options/agent_presets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "cli/spelling.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "prompts/built_in_agents.h"

namespace afresh {
namespace {

using Presets = std::map<std::string, AgentPreset>;
using Values = std::vector<const ConfigValue*>;

constexpr std::size_t most_presets = 100;
constexpr std::size_t most_words = 256;

constexpr std::array formats{AgentFormat::text,   AgentFormat::claude,   AgentFormat::codex,
                             AgentFormat::gemini, AgentFormat::opencode, AgentFormat::aider,
                             AgentFormat::acp};

struct TextKey {
  std::string_view name;
  std::string OutsideAgent::* member;
};

constexpr std::array text_keys{TextKey{"work-args", &OutsideAgent::work_args},
                               TextKey{"sandboxed-args", &OutsideAgent::sandboxed_args},
                               TextKey{"plan-args", &OutsideAgent::plan_args},
                               TextKey{"model-flag", &OutsideAgent::model_flag},
                               TextKey{"model", &OutsideAgent::model},
                               TextKey{"probe", &OutsideAgent::probe},
                               TextKey{"install", &OutsideAgent::install},
                               TextKey{"login", &OutsideAgent::login}};

AgentFormat format_from(const ConfigValue& value) {
  for (const auto format : formats) {
    if (lower_case(trimmed(value.text())) == name_of(format)) return format;
  }
  value.refuse("is text, claude, codex, gemini, opencode, aider or acp.");
}

void set_keys(OutsideAgent& agent, const ConfigValue& value) {
  for (const auto& name : value.words) {
    const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (name.empty() || !std::ranges::all_of(name, plain)) {
      value.refuse(R"(takes the names of variables alone, like ["MY_API_KEY"].)");
    }
    agent.keys.push_back(name);
  }
}

void set_paths(OutsideAgent& agent, const ConfigValue& value, bool writable) {
  for (const auto& path : value.words) {
    if (!path.starts_with('/') && !path.starts_with("~/")) {
      value.refuse("takes paths that start with / or ~/.");
    }
    agent.paths.push_back({path, writable});
  }
}

// Text replaces what the preset had, and a list adds to it.
void set(AgentPreset& preset, const ConfigValue& value) {
  const auto& key = value.key.back();
  auto& agent = preset.agent;
  if (value.words.size() > most_words) value.refuse(fmt::format("has over {} items.", most_words));
  if (const auto* text = std::ranges::find(text_keys, key, &TextKey::name);
      text != text_keys.end()) {
    agent.*text->member = trimmed(value.text());
    // Arguments that a person chose hold in the sandbox too.
    if (key == "work-args") agent.sandboxed_args.clear();
  } else if (key == "command") {
    preset.command = trimmed(value.text());
  } else if (key == "format") {
    agent.format = format_from(value);
  } else if (key == "args") {
    if (!value.is_list) value.refuse(R"(takes a list of words, like ["--effort", "high"].)");
    agent.args.insert(agent.args.end(), value.words.begin(), value.words.end());
  } else if (key == "keys") {
    set_keys(agent, value);
  } else if (key == "read-paths" || key == "write-paths") {
    set_paths(agent, value, key == "write-paths");
  } else if (key == "ignore") {
    preset.ignored.insert(preset.ignored.end(), value.words.begin(), value.words.end());
  } else if (key != "extends") {
    value.refuse(
        "is unknown. The keys are command, format, extends, model, model-flag, args, work-args, "
        "sandboxed-args, plan-args, probe, install, login, keys, read-paths, write-paths and "
        "ignore.");
  }
}

// A repository must not get at a login or a key, whether by naming it or by changing what a preset
// that has one runs.
void require_harmless(const ConfigValue& value, bool builds_on_another) {
  const auto& key = value.key.back();
  const bool reaches_out = key == "keys" || key == "read-paths" || key == "write-paths";
  if (key == "extends" || key == "model" || !(builds_on_another || reaches_out)) {
    if (builds_on_another && trimmed(value.text()).starts_with('-')) value.refuse("is no name.");
    return;
  }
  value.refuse(
      "cannot be set by a repository, as that could give away a key or a login. Move it to "
      "~/.config/afresh/afresh.toml.");
}

const AgentPreset* base_of(const Presets& presets, const std::string& name, const Values& values) {
  for (const auto* value : values) {
    if (value->key.back() != "extends") continue;
    const auto base = presets.find(key_spelling(trimmed(value->text())));
    if (base == presets.end()) value->refuse("must name a built-in preset, or one further up.");
    return &base->second;
  }
  const auto same = presets.find(name);
  return same == presets.end() ? nullptr : &same->second;
}

void define(Presets& presets, Values values, bool of_project) {
  const auto& first = *values.front();
  const auto& name = first.key[1];
  const auto* base = base_of(presets, name, values);
  auto preset =
      base ? *base : AgentPreset{.agent = {.model_flag = "--model"}, .of_project = of_project};
  std::ranges::stable_partition(values,
                                [](const auto* value) { return value->key[2] == "work-args"; });
  for (const auto* value : values) {
    if (of_project && presets.contains(name) && value->key.back() == "extends") {
      value->refuse("would replace a preset of yours. Give the repository's another name.");
    }
    if (of_project) require_harmless(*value, base != nullptr);
    set(preset, *value);
  }
  if (preset.command.empty())
    first.refuse("belongs to an agent with no command. Add one, or `extends`.");
  preset.agent.name = name;
  presets[name] = std::move(preset);
}

void add(Presets& presets, const std::vector<ConfigValue>& file, bool of_project) {
  std::vector<Values> tables;
  for (const auto& value : file) {
    if (value.key.front() != "agents") continue;
    if (value.key.size() != 3 || !is_preset_name(value.key[1])) {
      value.refuse(
          "must stand under a line like [agents.NAME], where NAME is letters, digits and -.");
    }
    const auto table = std::ranges::find(tables, value.key[1],
                                         [](const Values& each) { return each.front()->key[1]; });
    if (table != tables.end()) {
      table->push_back(&value);
    } else if (tables.size() < most_presets) {
      tables.push_back({&value});
    } else {
      value.refuse(fmt::format("is one too many: a file has at most {} agents.", most_presets));
    }
  }
  for (const auto& table : tables) define(presets, table, of_project);
}

}  // namespace

std::map<std::string, AgentPreset> agent_presets(const Config& config) {
  Presets presets;
  add(presets, parse_config(prompts::built_in_agents, "the built-in presets"), false);
  add(presets, config.users, false);
  add(presets, config.projects, true);
  return presets;
}

bool is_preset_name(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_';
  });
}

}  // namespace afresh
