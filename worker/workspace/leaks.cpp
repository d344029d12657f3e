#include "worker/workspace/leaks.h"

#include <algorithm>

#include "common/limits.h"

namespace afresh {
namespace {

constexpr std::size_t block_bytes = limits::mib;

bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// From the file and not its blob, which for Git LFS is only a pointer. `values` is longest first.
std::vector<std::string> found_in(const fs::path& file, std::vector<std::string> values) {
  std::vector<std::string> found;
  const auto overlap = values.front().size();
  const bool is_link = fs::is_symlink(file);
  const auto size = is_link ? 1 : fs::file_size(file);
  for (std::size_t offset = 0; offset < size; offset += block_bytes) {
    const auto block =
        is_link ? fs::read_symlink(file).string() : read_file(file, offset, block_bytes + overlap);
    std::erase_if(values, [&](const std::string& value) {
      if (holds(block, value)) found.push_back(value);
      return holds(block, value);
    });
  }
  return found;
}

}  // namespace

bool adds_a_secret(const Secrets& secrets, const Repository& objects, const fs::path& files,
                   const TreeChange& change) {
  auto values = secrets.values();
  if (values.empty() || !change.after.exists() || change.after.is_submodule()) return false;
  if (!change.before.exists() && secrets.masked(change.path) != change.path) return true;
  const auto found = found_in(files / change.path, std::move(values));
  if (found.empty()) return false;
  if (!change.before.is_file()) return true;
  const auto before = objects.read_blob(change.before.id);
  return !std::ranges::all_of(found, [&](const auto& value) { return holds(before, value); });
}

}  // namespace afresh
