#include "cli/layers/layer.h"

#include <fmt/format.h>

#include <set>

#include "cli/options/agent_presets.h"
#include "cli/spelling.h"
#include "common/errors.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "worker/sandbox/places.h"

namespace afresh {
namespace {

using Words = std::vector<std::string>;

std::optional<std::string> nearest_key(const std::string& slip, const Keys& keys) {
  Words names;
  for (const auto& [name, flag] : keys) {
    if (!is_for_one_run(name, *flag)) names.push_back(name);
  }
  return nearest_spelling(slip, names);
}

std::string guess_at(const std::string& slip, const Keys& keys) {
  const auto nearest = nearest_key(slip, keys);
  return nearest ? fmt::format("Did you mean {}?", *nearest)
                 : "The keys are the flags in `afresh run --help`.";
}

Words switch_from(std::string_view text, const std::string& subject) {
  const auto word = lower_case(trimmed(text));
  if (std::set<std::string>{"true", "yes", "on", "1"}.contains(word)) return {"true"};
  if (std::set<std::string>{"false", "no", "off", "0", ""}.contains(word)) return {};
  throw SettingsError(fmt::format("{} is true or false, not '{}'.", subject, headline(text, 60)));
}

// Without blanks, and with the flag's own choices in its letter case.
Words tidied(const Words& words, const FlagDefinition& flag) {
  Words kept;
  for (const auto& typed : words) {
    const std::string word(trimmed(typed));
    if (word.empty()) continue;
    const auto choice = std::ranges::find(flag.choices, lower_case(word));
    kept.push_back(choice == flag.choices.end() ? word : *choice);
  }
  return kept;
}

const FlagDefinition& flag_for(const ConfigValue& value, const Keys& keys) {
  const auto& name = value.key.back();
  const auto key = keys.find(name);
  if (value.key.size() > 1) {
    value.refuse(key == keys.end()
                     ? "is unknown. The only tables are [agents.NAME]."
                     : fmt::format("is unknown. Put {} before the first [table].", name));
  }
  if (name.ends_with("api-key")) {
    value.refuse(
        "does not belong in a file. Export ANTHROPIC_API_KEY, OPENAI_API_KEY or AFRESH_API_KEY.");
  }
  if (key == keys.end()) value.refuse("is unknown. " + guess_at(name, keys));
  if (is_for_one_run(name, *key->second)) {
    value.refuse("is for one run, so it cannot be stored. Give it on the command line.");
  }
  return *key->second;
}

Words words_for(const ConfigValue& value, const FlagDefinition& flag) {
  if (flag.is_switch()) {
    if (value.is_list) value.refuse("is true or false, not a list.");
    return switch_from(value.text(), value.place + ": " + value.key.back());
  }
  // `network = false` must not pass for the default, nor `check = true` for a command.
  if (value.has_boolean) {
    value.refuse(
        flag.choices.empty()
            ? fmt::format(R"(is no switch. Give a {} in quotes, or "" for none.)", flag.kind)
            : fmt::format(R"(is no switch. Give one of "{}".)",
                          fmt::join(flag.choices, R"(", ")")));
  }
  if (!flag.repeats() && value.is_list) value.refuse("takes one value, not a list.");
  return tidied(value.words, flag);
}

// A line that was added at the file's end may have slipped under [agents.NAME].
bool belongs_to_a_preset(const ConfigValue& value, const Keys& keys) {
  const auto& name = value.key.back();
  return value.key.front() == "agents" && value.key.size() > 1 &&
         (name == "model" || !keys.contains(name));
}

Layer file_layer(const Keys& keys, const std::vector<ConfigValue>& values, Rank rank) {
  Layer layer;
  for (const auto& value : values) {
    if (belongs_to_a_preset(value, keys)) continue;
    const auto& flag = flag_for(value, keys);
    if (rank == Rank::project && !repository_may_set(value.key.back())) {
      value.refuse(fmt::format("is yours to choose, not a repository's. Give {}, or move it to {}.",
                               flag.name(), shown_path(users_config_file())));
    }
    if (!layer.emplace(value.key.back(), Stated{words_for(value, flag), value.place, rank})
             .second) {
      value.refuse("is set twice. Remove one.");
    }
  }
  return layer;
}

// Why a repository cannot give this value to a key that it may set. Empty if it can.
std::string objection_to(const std::string& key, const std::string& word, const Config& config) {
  if (key == "agent") {
    Words names;
    const auto presets = agent_presets(config);
    if (presets.contains(key_spelling(word))) return {};
    names.reserve(presets.size());
    for (const auto& [name, preset] : presets) names.push_back(name);
    return fmt::format("must name a preset ({}), not '{}'", fmt::join(names, ", "),
                       headline(word, 60));
  }
  if (key == "agent-model") return word.starts_with('-') ? "must be a name" : "";
  const bool has_address = key.ends_with("model") && word.find("@http") != std::string::npos;
  return has_address ? "cannot have an address" : "";
}

}  // namespace

Layer users_layer(const Keys& keys, const Config& config, const fs::path& folder) {
  auto layer = file_layer(keys, config.users, Rank::user);
  const auto machine = current_environment();
  for (auto& [key, stated] : layer) {
    if (!keys.at(key)->takes_path()) continue;
    for (auto& word : stated.words) {
      const bool from_home = word == "~" || word.starts_with("~/") || word.starts_with("~:");
      // In a sandbox's path that is the worker's home, which may be on another machine.
      if (from_home && key == "allow-path") continue;
      word = from_home ? path_on(machine, word) : (folder / word).lexically_normal();
    }
  }
  return layer;
}

Layer projects_layer(const Keys& keys, const Config& config) {
  auto layer = file_layer(keys, config.projects, Rank::project);
  for (const auto& [key, stated] : layer) {
    for (const auto& word : stated.words) {
      const auto objection = objection_to(key, word, config);
      if (objection.empty()) continue;
      throw SettingsError(
          fmt::format("{}: a repository's {} {}. For anything else give --{}, or move it to {}.",
                      stated.place, key, objection, key, shown_path(users_config_file())));
    }
  }
  return layer;
}

Layer environment_layer(const Keys& keys, const Environment& environment) {
  Layer layer;
  Words variables;
  for (const auto& [key, flag] : keys) {
    const auto name = variable_of(key);
    if (name.empty() || is_for_one_run(key, *flag)) continue;
    variables.push_back(name);
    const auto found = environment.find(name);
    // Scripts and Compose files pass on as empty what is not set.
    if (found == environment.end() || trimmed(found->second).empty()) continue;
    const auto& text = found->second;
    const auto words = tidied(flag->repeats() ? split(text, '\n') : Words{text}, *flag);
    layer[key] = {flag->is_switch() ? switch_from(text, name) : words, name, Rank::environment};
  }
  // Other programs have variables that start with AFRESH_, but a misspelt cap must not be no cap.
  for (const auto& [name, text] : environment) {
    if (!name.starts_with("AFRESH_MAX") || std::ranges::count(variables, name) > 0) continue;
    const auto nearest = nearest_spelling(name, variables);
    throw SettingsError(fmt::format("the variable {} is unknown. {}", headline(name, 60),
                                    nearest ? "Did you mean " + *nearest + "?" : "Unset it."));
  }
  return layer;
}

Words near_misses_in(const Keys& keys, const Environment& environment) {
  constexpr std::string_view prefix = "AFRESH_";
  Words notes;
  for (const auto& [name, text] : environment) {
    if (!name.starts_with(prefix)) continue;
    const auto slip = key_spelling(name.substr(prefix.size()));
    const auto nearest = keys.contains(slip) ? std::nullopt : nearest_key(slip, keys);
    if (!nearest || variable_of(*nearest).empty()) continue;
    notes.push_back(fmt::format("{} is no setting. Did you mean {}?", headline(name, 60),
                                variable_of(*nearest)));
  }
  return notes;
}

Layer command_line_layer(const Keys& keys, const VerbDefinition& verb,
                         const std::vector<std::string>& unset) {
  Layer layer;
  for (const auto& key : unset) {
    if (!keys.contains(key)) {
      throw SettingsError(fmt::format("--unset {}: there is no such key. {}", headline(key, 60),
                                      guess_at(key, keys)));
    }
    layer[key] = {.rank = Rank::command_line};
  }
  for (const auto& flag : verb.flags) {
    if (!flag.given || !(flag.is_argument() || flag.name().starts_with("--"))) continue;
    Words words;
    if (flag.repeats()) {
      words = *std::get<Words*>(flag.value);
    } else if (!flag.is_switch()) {
      words = {*std::get<std::string*>(flag.value)};
    } else if (*std::get<bool*>(flag.value)) {
      words = {"true"};
    }
    layer[flag.name().substr(flag.is_argument() ? 0 : 2)] = {
        std::move(words), {}, Rank::command_line};
  }
  return layer;
}

}  // namespace afresh
