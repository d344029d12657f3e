#pragma once
// Taking back files that a command may have locked or replaced. No link is ever followed.

#include "common/files.h"

namespace afresh {

// Lets the owner read and write a file or a folder, and returns what it is.
fs::file_type reclaim(const fs::path& path);

// The same for all below it too.
void reclaim_all(const fs::path& path);

// Makes sure that a real, open folder is there.
void reclaim_as_folder(const fs::path& path);

// Like `rm -rf`, whatever the permissions below it. False if nothing was there.
bool remove_by_force(const fs::path& path);

}  // namespace afresh
