#include "worker/secrets.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <system_error>

#include "common/errors.h"
#include "common/limits.h"
#include "common/text/text.h"

namespace afresh {
namespace {

constexpr std::array<std::string_view, 3> key_variables{"ANTHROPIC_API_KEY", "OPENAI_API_KEY",
                                                        "AFRESH_API_KEY"};
constexpr std::string_view file_suffix = "_FILE";
constexpr std::string_view mark = "[masked]";

// A shorter key is a stand-in such as "none", and masking it would garble ordinary text.
constexpr std::size_t shortest_hidden_key = 8;
constexpr std::size_t shortest_hidden_part = 4;
// Servers refuse longer headers.
constexpr std::size_t longest_key = 16 * limits::kib;

std::string value_of(const Environment& environment, std::string_view name) {
  const auto found = environment.find(name);
  return found == environment.end() ? std::string() : found->second;
}

std::string checked_key(std::string_view text, std::string_view variable) {
  const auto key = trimmed(text);
  const auto visible = [](char c) { return c > ' ' && c <= '~'; };
  if (key.size() > longest_key || !std::ranges::all_of(key, visible)) {
    throw SettingsError(fmt::format(
        "{} does not give a key; it must be one word of printable ASCII, and nothing else",
        variable));
  }
  return std::string(key);
}

std::string read_key(const Environment& environment, std::string_view variable) {
  auto key = checked_key(value_of(environment, variable), variable);
  const auto file_variable = fmt::format("{}{}", variable, file_suffix);
  const auto path = value_of(environment, file_variable);
  if (!key.empty() || path.empty()) return key;
  try {
    return checked_key(read_file(path, 0, 2 * longest_key), file_variable);
  } catch (const std::system_error& error) {
    // The path is not quoted, in case it is the key itself in the wrong variable.
    throw SettingsError(fmt::format("cannot read the file that {} names: {}; correct or unset it",
                                    file_variable, error.code().message()));
  }
}

// The length of the longest end of `before` that is also the start of `after`, if it matters.
std::size_t overlap(std::string_view before, std::string_view after) {
  for (auto size = std::min(before.size(), after.size()); size >= shortest_hidden_part; --size) {
    if (before.ends_with(after.substr(0, size))) return size;
  }
  return 0;
}

}  // namespace

Secrets::Secrets(const Environment& environment) {
  for (const auto variable : key_variables) {
    auto value = read_key(environment, variable);
    if (value.size() >= shortest_hidden_key) hidden_.push_back(value);
    keys_.emplace(variable, std::move(value));
  }
  std::ranges::sort(hidden_, std::greater{}, &std::string::size);
}

bool Secrets::is_key_variable(std::string_view name) {
  if (name.ends_with(file_suffix)) name.remove_suffix(file_suffix.size());
  return std::ranges::find(key_variables, name) != key_variables.end();
}

std::string Secrets::key(std::string_view variable) const {
  return value_of(keys_, variable);
}

std::string Secrets::masked(std::string_view text) const {
  std::string result(text);
  for (const auto& secret : hidden_) result = replace_all(result, secret, mark);
  return result;
}

std::string Secrets::masked_piece(std::string_view piece) const {
  std::size_t leading = 0;
  std::size_t trailing = 0;
  auto result = masked(piece);
  for (const auto& secret : hidden_) {
    leading = std::max(leading, overlap(secret, result));
    trailing = std::max(trailing, overlap(result, secret));
  }
  if (trailing > 0) result.replace(result.size() - trailing, trailing, mark);
  if (leading > 0) result.replace(0, leading, mark);
  return result;
}

}  // namespace afresh
