#include "cli/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "common/text/lines.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// Two neighbours in the wrong order count as one slip.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  auto last = row;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const auto last_but_one = std::exchange(last, row);
    row[0] = i + 1;
    for (std::size_t j = 1; j < row.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 0 && j > 1 && a[i] == b[j - 2] && a[i - 1] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], last_but_one[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string key_spelling(std::string_view typed) {
  return replace_all(lower_case(typed), "_", "-");
}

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
