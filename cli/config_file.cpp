#include "cli/config_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <system_error>
#include <utility>

#include "cli/spelling.h"
#include "cli/toml_file.h"
#include "common/errors.h"
#include "common/limits.h"
#include "common/process/process.h"
#include "common/text/text.h"

namespace afresh {
namespace {

constexpr std::size_t most_bytes = 256 * limits::kib;
constexpr std::size_t deepest_key = 8;
constexpr std::size_t key_bytes = 64;

std::string word_of(const TomlFile& file, const toml::node& node, ConfigValue& value) {
  value.has_boolean = value.has_boolean || node.is_boolean();
  if (node.is_number()) return file.text_of_number(node);
  if (node.is_boolean()) return node.value_or(false) ? "true" : "false";
  if (!node.is_string()) value.refuse("must be text in quotes, or a list of such.");
  auto text = node.value_or(std::string());
  if (std::ranges::count(text, '\0') > 0) value.refuse("holds a NUL character. Remove it.");
  return text;
}

void fill(ConfigValue& value, const TomlFile& file, const toml::node& node) {
  const auto* list = node.as_array();
  value.is_list = list != nullptr;
  if (list == nullptr) {
    value.words.push_back(word_of(file, node, value));
    return;
  }
  for (const auto& item : *list) value.words.push_back(word_of(file, item, value));
}

std::vector<ConfigValue> values_in(const fs::path& path) {
  std::error_code ignored;
  if (!path.is_absolute() || !fs::exists(path, ignored)) return {};
  if (!fs::is_regular_file(path, ignored)) {
    throw SettingsError(fmt::format("{} is not a file. Move it away.", path.string()));
  }
  std::string text;
  try {
    text = read_file(path, 0, most_bytes + 1);
  } catch (const std::system_error& error) {
    throw SettingsError(fmt::format("cannot read {}: {}.", path.string(), error.code().message()));
  }
  if (text.size() > most_bytes) {
    throw SettingsError(fmt::format("{} is over {} KiB. Put long commands in scripts.",
                                    path.string(), most_bytes / limits::kib));
  }
  return parse_config(text, shown_path(path));
}

}  // namespace

void ConfigValue::refuse(std::string_view why) const {
  throw SettingsError(fmt::format("{}: {} {}", place, fmt::join(key, "."), why));
}

const std::string& ConfigValue::text() const {
  if (is_list) refuse("takes one text in quotes, not a list.");
  return words.front();
}

std::vector<ConfigValue> parse_config(std::string_view toml, const std::string& source) {
  const TomlFile file(toml, source, R"(with text in straight quotes, as in max-time = "8h")");
  std::multimap<std::uint32_t, ConfigValue> by_line;
  std::vector<std::pair<std::vector<std::string>, const toml::table*>> open{{{}, &file.root()}};
  while (!open.empty()) {
    const auto [prefix, table] = std::move(open.back());
    open.pop_back();
    for (const auto& [name, node] : *table) {
      const auto line = name.source().begin.line;
      ConfigValue value{.key = prefix, .place = file.place_of(name.source())};
      value.key.push_back(key_spelling(headline(name.str(), key_bytes)));
      if (value.key.size() > deepest_key) value.refuse("is nested too deeply.");
      if (node.is_table()) {
        open.emplace_back(value.key, node.as_table());
      } else {
        fill(value, file, node);
        by_line.emplace(line, std::move(value));
      }
    }
  }
  std::vector<ConfigValue> values;
  values.reserve(by_line.size());
  for (auto& [line, value] : by_line) values.push_back(std::move(value));
  return values;
}

fs::path users_config_file() {
  auto environment = current_environment();
  fs::path folder = environment["XDG_CONFIG_HOME"];
  if (!folder.is_absolute()) folder = fs::path(environment["HOME"]) / ".config";
  return folder / "afresh/afresh.toml";
}

Config read_config(const fs::path& work_tree) {
  return {values_in(users_config_file()), values_in(work_tree / "afresh.toml")};
}

std::string shown_path(const fs::path& file) {
  std::error_code gone;
  if (file.parent_path() == fs::current_path(gone)) return file.filename();
  const auto home = current_environment()["HOME"] + '/';
  const bool at_home = home.size() > 1 && file.native().starts_with(home);
  return at_home ? "~/" + file.native().substr(home.size()) : file.native();
}

}  // namespace afresh
