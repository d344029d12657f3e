#include "cli/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace afresh {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    auto diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const auto best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> nearest_spelling(const std::string& word,
                                            const std::vector<std::string>& known) {
  const auto distance = [&](const std::string& other) {
    return word.size() > 4 && other.starts_with(word) ? 1 : edit_distance(word, other);
  };
  const auto best = std::ranges::min_element(known, {}, distance);
  if (best == known.end() || distance(*best) > std::min<std::size_t>(word.size() / 3, 4))
    return std::nullopt;
  return *best;
}

}  // namespace afresh
