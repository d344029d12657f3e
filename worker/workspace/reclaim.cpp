#include "worker/workspace/reclaim.h"

#include <system_error>

namespace afresh {

fs::file_type reclaim(const fs::path& path) {
  // What belongs to another user stays closed, and whoever needs it then reports that.
  std::error_code ignored;
  const auto status = fs::symlink_status(path, ignored);
  auto needed = fs::perms::none;
  if (fs::is_directory(status)) needed = fs::perms::owner_all;
  if (fs::is_regular_file(status)) needed = fs::perms::owner_read | fs::perms::owner_write;
  if ((status.permissions() & needed) != needed) {
    fs::permissions(path, needed, fs::perm_options::add, ignored);
  }
  return status.type();
}

void reclaim_all(const fs::path& path) {
  if (reclaim(path) != fs::file_type::directory) return;
  // The iterator enters a folder only after it has been shown to us.
  for (const auto& entry :
       fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
    reclaim(entry.path());
  }
}

void reclaim_as_folder(const fs::path& path) {
  if (reclaim(path) == fs::file_type::directory) return;
  fs::remove(path);
  fs::create_directories(path);
}

bool remove_by_force(const fs::path& path) {
  if (!fs::exists(fs::symlink_status(path))) return false;
  reclaim_all(path);
  fs::remove_all(path);
  return true;
}

}  // namespace afresh
