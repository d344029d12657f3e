#pragma once
// Reads just enough of a shell script to tell how each `{file}` in it is quoted.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace afresh {

constexpr std::string_view file_placeholder = "{file}";

enum class Quoting : std::uint8_t {
  bare,
  single_quotes,
  double_quotes,
  dollar_quotes,  // $'...'
  here_document,
  literal_here_document,  // <<'END', in which nothing is expanded.
};

struct PlaceholderSite {
  std::size_t offset{};
  // As the outermost shell sees it, and then as each shell does that gets it through `sh -c`.
  std::vector<Quoting> quotings{};
};

// In order. `${file}`, `\{file}` and comments hold none.
std::vector<PlaceholderSite> placeholder_sites(std::string_view script);

}  // namespace afresh
