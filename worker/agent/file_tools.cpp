#include "worker/agent/file_tools.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

#include "common/limits.h"
#include "common/spend.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "worker/agent/output_files.h"
#include "worker/agent/text_edit.h"
#include "worker/agent/tool_refusal.h"
#include "worker/sandbox/pinned_file.h"

namespace afresh {
namespace {

constexpr std::size_t largest_file_mib = 8;
constexpr std::size_t footer_tokens = 48;

// A path that cannot be used is the model's to mend. A disk that fails is not.
template <class Action>
auto refusing_bad_paths(const std::string& path, Action action) {
  try {
    return action();
  } catch (const std::system_error& error) {
    if (error.code() == std::errc::no_space_on_device || error.code() == std::errc::io_error ||
        error.code().value() == EDQUOT) {
      throw;
    }
    throw ToolRefusal(fmt::format("{}: {}.", path, error.code().message()));
  }
}

std::string load(const fs::path& file) {
  constexpr auto most_bytes = largest_file_mib * limits::mib;
  if (fs::file_size(file) > most_bytes) {
    throw ToolRefusal(
        fmt::format("The file is over {} MiB. Use bash, with grep or sed.", largest_file_mib));
  }
  return read_file(file, 0, most_bytes);
}

// Throws ToolRefusal unless `path` leads to a plain file below `root`, or to none yet.
fs::path file_below(const fs::path& root, const std::string& path) {
  auto file = root;
  for (const auto& part : fs::weakly_canonical(root / path).lexically_relative(root)) {
    file /= part;
    if (part == "..") {
      throw ToolRefusal(path + " is outside the repository. Give a path relative to its root.");
    }
    if (part == ".git") throw ToolRefusal(path + " is git's own. Use git commands.");
    // weakly_canonical() stops following links at the first part that does not exist.
    if (fs::is_symlink(file))
      throw ToolRefusal(path + " leads through a link that cannot be followed.");
  }
  if (fs::is_directory(file)) throw ToolRefusal(path + " is a folder. To list it, use bash.");
  if (fs::exists(file) && !fs::is_regular_file(file))
    throw ToolRefusal(path + " is not a plain file.");
  return file;
}

std::string page_of(std::string_view text, LineRange range, std::size_t max_tokens) {
  const auto total =
      static_cast<std::size_t>(std::ranges::count(text, '\n')) + (text.ends_with('\n') ? 0 : 1);
  const auto first = std::max<std::size_t>(range.first, 1);
  if (first > total)
    throw ToolRefusal(fmt::format("The file has only {}.", counted(total, "line")));
  const auto wanted_last = range.count == 0 ? total : std::min(total, first + range.count - 1);
  for (std::size_t skipped = 1; skipped < first; ++skipped) text.remove_prefix(text.find('\n') + 1);

  std::string page;
  auto last = first - 1;
  auto tokens_left = less(max_tokens, footer_tokens);
  while (last < wanted_last) {
    const auto length = std::min(text.find('\n'), text.size() - 1) + 1;
    const auto line = printable(text.substr(0, length));
    const auto tokens = estimate_tokens(line);
    if (tokens > tokens_left && last >= first) break;
    page += tokens > tokens_left ? excerpt_tokens(line, tokens_left) : line;
    tokens_left = less(tokens_left, tokens);
    text.remove_prefix(length);
    ++last;
  }
  if (last == total) return page;
  return fmt::format("{}[lines {}-{} of {}; read on with offset {}]", page, first, last, total,
                     last + 1);
}

}  // namespace

FileTools::FileTools(const fs::path& workspace, Secrets secrets, fs::path scratch)
    : workspace_(fs::weakly_canonical(workspace)),
      secrets_(std::move(secrets)),
      scratch_(std::move(scratch)) {}

std::string FileTools::read(const std::string& path, LineRange range,
                            std::size_t max_tokens) const {
  return refusing_bad_paths(path, [&]() -> std::string {
    const auto bytes = load(PinnedFile(resolve(path)).path());
    if (bytes.empty()) return "(empty file)";
    if (bytes.find('\0') != std::string::npos) throw ToolRefusal("The file is binary. Use bash.");
    // Masked first, or a cut could leave half a key.
    return page_of(as_model_sees(secrets_.masked(bytes)), range, max_tokens);
  });
}

std::optional<Image> FileTools::image(const std::string& path) const {
  return refusing_bad_paths(path, [&]() -> std::optional<Image> {
    const PinnedFile pinned(resolve(path));
    const auto file = pinned.path();
    const auto type = image_type(read_file(file, 0, 16));
    if (type.empty()) return std::nullopt;
    if (fs::file_size(file) > largest_image_bytes) {
      throw ToolRefusal(fmt::format("The image is over {} bytes. Make a smaller copy in $TMPDIR.",
                                    format_count(largest_image_bytes)));
    }
    return Image{std::string(type), read_file(file, 0, largest_image_bytes)};
  });
}

std::string FileTools::edit(const std::string& path, std::string_view old_text,
                            std::string_view new_text) const {
  return refusing_bad_paths(path, [&] {
    const PinnedFile file(resolve(path));
    write_file(file.path(), edited(load(file.path()), old_text, new_text));
    return fmt::format("Edited {}.", path);
  });
}

std::string FileTools::write(const std::string& path, std::string_view content) const {
  return refusing_bad_paths(path, [&] {
    write_file(PinnedFile(resolve(path), /*create=*/true).path(), content);
    return fmt::format("Wrote {} to {}.", counted(content.size(), "byte"), path);
  });
}

fs::path FileTools::resolve(const std::string& path) const {
  if (path.empty() || path.ends_with('/') || path.find('\0') != std::string::npos) {
    throw ToolRefusal("`path` must name a file. To list a folder, use bash.");
  }
  if (!scratch_.empty()) {
    for (const auto& prefix : {std::string(scratch_prefix), (scratch_ / "").string()}) {
      if (!path.starts_with(prefix)) continue;
      return file_below(fs::weakly_canonical(scratch_), path.substr(prefix.size()));
    }
  }
  return file_below(workspace_, path);
}

}  // namespace afresh
