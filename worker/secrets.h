#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "common/process/process.h"

namespace afresh {

// The model keys of this machine.
class Secrets {
 public:
  Secrets() = default;

  // Reads ANTHROPIC_API_KEY, OPENAI_API_KEY and AFRESH_API_KEY, or the file that NAME_FILE names.
  // Throws SettingsError for a file that cannot be read or a key that cannot go in a header.
  explicit Secrets(const Environment& environment);

  // One of those names, with or without _FILE.
  static bool is_key_variable(std::string_view name);

  // Empty if it is not set.
  [[nodiscard]] std::string key(std::string_view variable) const;

  // The text with every key replaced by a mark.
  [[nodiscard]] std::string masked(std::string_view text) const;

  // The same for a piece cut out of a longer text, which may start or end inside a key.
  [[nodiscard]] std::string masked_piece(std::string_view piece) const;

 private:
  std::map<std::string, std::string, std::less<>> keys_;
  std::vector<std::string> hidden_;  // Longest first, as one key may hold another.
};

}  // namespace afresh
