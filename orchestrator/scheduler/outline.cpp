#include "orchestrator/scheduler/outline.h"

#include <fmt/format.h>

#include <map>

#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t max_bytes = 1500;
constexpr int max_depth = 6;

// "a/b/c" is "a/" at depth 1, and itself from depth 3 on.
std::string_view cut_at(std::string_view path, int depth) {
  std::size_t end = 0;
  for (int level = 0; level < depth; ++level) {
    end = path.find('/', end);
    if (end++ == std::string_view::npos) return path;
  }
  return path.substr(0, end);
}

std::string outline_at(const std::vector<std::string>& paths, int depth) {
  std::map<std::string_view, std::size_t> entries;
  for (const auto& path : paths) ++entries[cut_at(path, depth)];
  std::string text;
  for (const auto& [name, count] : entries) {
    text += name.ends_with('/') ? fmt::format("{} ({})\n", name, counted(count, "file"))
                                : fmt::format("{}\n", name);
  }
  return text;
}

}  // namespace

std::string outline_of(const std::vector<std::string>& paths) {
  if (paths.empty()) return "It is empty.";
  auto text = outline_at(paths, 1);
  for (int depth = 2; depth <= max_depth; ++depth) {
    auto deeper = outline_at(paths, depth);
    if (deeper.size() > max_bytes) break;
    text = std::move(deeper);
  }
  return excerpt(text, max_bytes);
}

}  // namespace afresh
