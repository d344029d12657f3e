#include "cli/options/model_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <system_error>
#include <utility>
#include <vector>

#include "cli/config_file.h"
#include "cli/quantities.h"
#include "cli/spelling.h"
#include "cli/toml_file.h"
#include "common/errors.h"
#include "common/files.h"
#include "common/limits.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "prompts/known_models.h"

namespace afresh {
namespace {

constexpr std::size_t most_bytes = 256 * limits::kib;
// Far below any model's, so that a smaller one is a slip, such as 32 for 32k.
constexpr std::uint32_t least_window = 1000;

// Reads the keys of one model.
class EntryReader {
 public:
  EntryReader(const TomlFile& file, const toml::table& table, std::string model)
      : file_(file), model_(std::move(model)), place_(file.place_of(table.source())) {
    for (const auto& [key, value] : table) {
      if (value.is_table()) continue;
      const auto name = key_spelling(key.str());
      places_[name] = file.place_of(key.source());
      if (!unread_.emplace(name, &value).second)
        throw SettingsError(named(name) + " is set twice. Remove one.");
    }
  }

  [[nodiscard]] bool empty() const { return unread_.empty(); }

  ModelEntry read() {
    ModelEntry entry{.window = count("window"), .max_reply = count("max-reply")};
    if (entry.window > 0 && entry.window < least_window) {
      throw SettingsError(
          fmt::format(R"({} cannot be {} tokens. Give it in full, like 32000 or "32k".)",
                      named("window"), entry.window));
    }
    if (const auto effort = take("effort")) entry.effort = parse_effort(named("effort"), *effort);
    const auto input = number("input");
    const auto output = number("output");
    const Price price{input.value_or(0),
                      output.value_or(0),
                      number("cache-read").value_or(0),
                      number("cache-write").value_or(0),
                      count("long-after"),
                      number("long-input-factor").value_or(0),
                      number("long-output-factor").value_or(0)};
    if (!empty()) {
      throw SettingsError(fmt::format(
          "{} is unknown. The keys are window, max-reply, effort, input, output, cache-read, "
          "cache-write, long-after, long-input-factor and long-output-factor.",
          named(unread_.begin()->first)));
    }
    if (input && output) {
      entry.price = price;
    } else if (input || output || price != Price{}) {
      throw SettingsError(
          fmt::format("{}: {} has part of a price. Give both input and output.", place_, model_));
    }
    return entry;
  }

 private:
  [[nodiscard]] std::string named(const std::string& key) const {
    return fmt::format("{}: {}", places_.at(key), headline(key, 60));
  }

  // As text, whether it was written in quotes or not.
  std::optional<std::string> take(const std::string& key) {
    const auto found = unread_.extract(key);
    if (found.empty()) return std::nullopt;
    const auto& value = *found.mapped();
    if (value.is_number()) return file_.text_of_number(value);
    return std::string(trimmed(value.value_or(std::string("no number or text"))));
  }

  std::uint32_t count(const std::string& key) {
    const auto text = take(key);
    return text ? static_cast<std::uint32_t>(parse_count(named(key), *text, most_of_anything)) : 0;
  }

  std::optional<double> number(const std::string& key) {
    const auto text = take(key);
    if (!text) return std::nullopt;
    double value = -1;
    const auto* const last = text->data() + text->size();
    if (std::from_chars(text->data(), last, value).ptr == last && value >= 0 && value <= 1e6)
      return value;
    throw SettingsError(
        fmt::format("{} cannot be '{}'. Give a number from 0 to a million, like 0.66.", named(key),
                    headline(*text, 60)));
  }

  const TomlFile& file_;
  std::string model_;
  std::string place_;
  std::map<std::string, std::string> places_;
  std::map<std::string, const toml::node*> unread_;
};

// A snapshot's name ends in -20251001 or -2025-10-01.
std::string without_date(const std::string& name) {
  for (const std::string_view shape : {"-00000000", "-0000-00-00"}) {
    const auto start = name.size() - std::min(name.size(), shape.size());
    auto end = name.substr(start);
    std::ranges::replace_if(end, [](unsigned char c) { return std::isdigit(c) != 0; }, '0');
    if (end == shape) return name.substr(0, start);
  }
  return name;
}

}  // namespace

ModelTable::ModelTable(std::string_view toml, const std::string& source) {
  const TomlFile file(toml, source, R"(with each model under a line like ["compatible/NAME"])");
  if (!EntryReader(file, file.root(), "").empty()) {
    throw SettingsError(fmt::format(
        R"({} has a key that belongs to no model. Put a line like ["compatible/NAME"] above it.)",
        source));
  }
  // A name with a dot and no quotes arrives as tables within tables.
  std::vector<std::pair<std::string, const toml::table*>> open{{"", &file.root()}};
  while (!open.empty()) {
    const auto [prefix, table] = open.back();
    open.pop_back();
    for (const auto& [key, value] : *table) {
      if (!value.is_table()) continue;
      const auto name = prefix + lower_case(trimmed(key.str()));
      open.emplace_back(name + ".", value.as_table());
      EntryReader reader(file, *value.as_table(), headline(name, 100));
      if (!reader.empty()) entries_[name] = reader.read();
    }
  }
}

ModelTable ModelTable::built_in() {
  return {prompts::known_models, "the built-in table"};
}

ModelTable ModelTable::users(const std::string& chosen) {
  const auto path =
      chosen.empty() ? users_config_file().replace_filename("models.toml") : fs::path(chosen);
  std::error_code ignored;
  if (chosen.empty() && !(path.is_absolute() && fs::exists(path, ignored))) return {};
  try {
    const auto text = read_file(path, 0, most_bytes + 1);
    if (text.size() <= most_bytes) return {text, path.string()};
  } catch (const std::system_error& error) {
    throw SettingsError(fmt::format("cannot read {}: {}. Name a file of models in --models-file.",
                                    path.string(), error.code().message()));
  }
  throw SettingsError(fmt::format("{} is over {} KiB. Keep only the models that you use.",
                                  path.string(), most_bytes / limits::kib));
}

ModelEntry ModelTable::find(const std::string& model) const {
  const auto full = lower_case(model);
  const auto last = full.substr(full.rfind('/') + 1);
  for (const auto& name :
       {full, full.substr(full.find('/') + 1), last, without_date(full), without_date(last)}) {
    if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
  }
  return {};
}

std::string parse_effort(std::string_view flag, std::string_view text) {
  auto effort = lower_case(text);
  if (!effort.empty() && effort.size() <= 16 &&
      std::ranges::all_of(effort, [](char c) { return c >= 'a' && c <= 'z'; })) {
    return effort;
  }
  throw SettingsError(fmt::format("{} cannot be '{}'. Give a level such as low, medium or high.",
                                  flag, headline(text, 60)));
}

}  // namespace afresh
