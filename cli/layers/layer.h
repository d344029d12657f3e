#pragma once
// The four places that can state a setting. Each call throws a SettingsError that names the file
// and line, or the variable.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cli/config_file.h"
#include "cli/layers/keys.h"
#include "common/process/process.h"

namespace afresh {

// Each beats those before it.
enum class Rank : std::uint8_t { user, project, environment, command_line };

struct Stated {
  std::vector<std::string> words{};  // None: off, or cleared. A switch that is on has one.
  std::string place{};               // "FILE, line N", or a variable.
  Rank rank{};
};

using Layer = std::map<std::string, Stated>;

// Relative paths start at `folder`.
Layer users_layer(const Keys& keys, const Config& config, const fs::path& folder);

// Refuses what could loosen the sandbox or send a key or data elsewhere.
Layer projects_layer(const Keys& keys, const Config& config);

Layer environment_layer(const Keys& keys, const Environment& environment);

// A note for each variable that is nearly a key's. It may be another program's, so it is no error.
std::vector<std::string> near_misses_in(const Keys& keys, const Environment& environment);

// The flags and arguments that were given, and the keys of --unset.
Layer command_line_layer(const Keys& keys, const VerbDefinition& verb,
                         const std::vector<std::string>& unset);

}  // namespace afresh
