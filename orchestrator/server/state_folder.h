#pragma once
// What an orchestrator's state folder holds, besides its private socket.

namespace afresh::state_folder {

constexpr const char* lock = "lock";  // Whoever holds it writes the store and answers the socket.
constexpr const char* store = "store";
constexpr const char* repositories = "repositories";
constexpr const char* keys = "keys";
constexpr const char* spool = "spool";
// In a backup, until it is first served.
constexpr const char* backup_mark = "backup";

}  // namespace afresh::state_folder
