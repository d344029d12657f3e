#include "cli/view/table.h"

#include <algorithm>
#include <utility>

namespace afresh {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t least_for_last_column = 16;

// Each with its gap. Zero for a column that is left out.
std::vector<std::size_t> widths_of(const std::vector<TableRow>& rows, std::size_t columns,
                                   std::span<const std::size_t> expendable) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].width() + gap);
  }
  auto needed = least_for_last_column;
  for (std::size_t column = 0; column + 1 < widths.size(); ++column) needed += widths[column];
  for (const auto column : expendable) {
    if (needed > columns) needed -= std::exchange(widths.at(column), 0);
  }
  return widths;
}

}  // namespace

TableRow row_of_texts(std::initializer_list<std::string_view> texts, Ink ink) {
  TableRow row;
  row.reserve(texts.size());
  for (const auto text : texts) row.emplace_back(text, ink);
  return row;
}

Lines aligned(const std::vector<TableRow>& rows, std::size_t columns,
              std::span<const std::size_t> expendable) {
  const auto widths = widths_of(rows, columns, expendable);
  Lines lines;
  lines.reserve(rows.size());
  for (const auto& row : rows) {
    Line line;
    std::size_t start = 0;
    for (std::size_t column = 0; column < row.size(); ++column) {
      if (widths[column] > 0 && !row[column].empty()) line.pad_to(start).add(row[column]);
      start += widths[column];
    }
    lines.push_back(line.clipped(columns));
  }
  return lines;
}

}  // namespace afresh
