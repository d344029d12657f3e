#pragma once

#include "common/files.h"

namespace afresh {

// What a worker's state folder holds, besides its lock.
namespace worker_folder {
constexpr const char* name = "name";
constexpr const char* cache = "cache";
constexpr const char* alive = "alive";  // Health checks look at its time.
}  // namespace worker_folder

// Makes the state folder of a server or a worker if need be, and takes its lock. Throws
// SettingsError if another process keeps it.
Descriptor own_folder(const fs::path& state);

// Throws SettingsError if this is root and the folder's store is another user's, who could not read
// what root would write there.
void keep_root_out_of(const fs::path& state);

}  // namespace afresh
