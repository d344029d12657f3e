#include "cli/view/patch.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t line_bytes = 2000;
constexpr std::size_t longest_graph = 40;

Ink ink_of(PatchLine kind) {
  if (kind == PatchLine::hunk) return Ink::cyan;
  if (kind == PatchLine::added) return Ink::green;
  if (kind == PatchLine::removed) return Ink::red;
  return kind == PatchLine::context || kind == PatchLine::remark ? Ink::plain : Ink::bold;
}

}  // namespace

Lines stat_of(const Diff& diff, std::size_t columns) {
  std::size_t names = 0;
  std::size_t most = 1;
  for (const auto& file : diff.files) {
    names = std::max(names, Line(file.path).width());
    most = std::max(most, std::size_t{file.added} + file.removed);
  }
  names = std::min(names, columns * 2 / 3);
  const auto digits = std::max<std::size_t>(std::to_string(most).size(), 3);
  const auto graph = std::min({most, longest_graph, columns / 5});
  const auto marks = [&](std::size_t count, char mark) {
    return std::string((count * graph + most - 1) / most, mark);
  };
  Lines lines;
  lines.reserve(diff.files.size() + 2);
  for (const auto& file : diff.files) {
    const auto size = file.binary ? "bin" : std::to_string(std::size_t{file.added} + file.removed);
    auto line = Line(file.path).clipped(names).pad_to(names);
    line.add(" | ", Ink::dim).add(fmt::format("{:>{}}", size, digits));
    if (file.added > 0 || file.removed > 0) line.add(" ");
    lines.push_back(
        line.add(marks(file.added, '+'), Ink::green).add(marks(file.removed, '-'), Ink::red));
  }
  if (diff.files.size() < diff.file_count)
    lines.emplace_back("… and " + counted(diff.file_count - diff.files.size(), "more file"));
  lines.emplace_back().hang().add(
      fmt::format("{} changed, {} added, {} removed", counted(diff.file_count, "file"),
                  counted(diff.added, "line"), format_count(diff.removed)));
  return lines;
}

Lines PatchReader::take(std::string_view piece) {
  Lines lines;
  while (true) {
    const auto end = piece.find('\n');
    const auto part = piece.substr(0, end);
    start_ += part.substr(0, line_bytes - start_.size());
    length_ += part.size();
    if (end == std::string_view::npos) return lines;
    end_line(lines);
    piece.remove_prefix(end + 1);
  }
}

void PatchReader::end_line(Lines& lines) {
  const auto text = std::exchange(start_, {});
  const auto hidden = std::exchange(length_, 0) - text.size();
  const auto kind = kinds_.kind_of(text);
  if (kind == PatchLine::binary_data) return;
  if (kind == PatchLine::binary_start) {
    lines.emplace_back("(binary data)", Ink::dim);
    return;
  }
  auto& line = lines.emplace_back(text, ink_of(kind));
  if (hidden > 0) line.add("… " + counted(hidden, "more byte"), Ink::dim);
}

}  // namespace afresh
