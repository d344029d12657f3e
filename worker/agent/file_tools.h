#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/files.h"
#include "worker/model/image.h"
#include "worker/secrets.h"

namespace afresh {

struct LineRange {
  std::size_t first{};  // Counted from 1. 0: from the start.
  std::size_t count{};  // 0: as many as fit.
};

// read, edit and write. They reach only plain files, inside the workspace and outside .git, or
// in the commands' temporary folder. Each returns what the model is told, and throws ToolRefusal
// for what the model can mend.
class FileTools {
 public:
  FileTools(const fs::path& workspace, Secrets secrets, fs::path scratch = {});

  // Whole lines, and where to go on if `max_tokens` did not hold them all.
  [[nodiscard]] std::string read(const std::string& path, LineRange range,
                                 std::size_t max_tokens) const;
  // Empty unless the file is an image of a kind that models take.
  [[nodiscard]] std::optional<Image> image(const std::string& path) const;
  [[nodiscard]] std::string edit(const std::string& path, std::string_view old_text,
                                 std::string_view new_text) const;
  [[nodiscard]] std::string write(const std::string& path, std::string_view content) const;

 private:
  [[nodiscard]] fs::path resolve(const std::string& path) const;

  fs::path workspace_;
  Secrets secrets_;
  fs::path scratch_;
};

}  // namespace afresh
