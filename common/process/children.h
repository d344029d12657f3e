#pragma once

namespace afresh {

// Sends the signal to each child of this process, and to the rest of that child's process group.
// False if it reached no child. Async-signal-safe.
bool signal_children(int signal) noexcept;

// A status from waitpid() as a shell reports it: 128 + N after signal N.
int exit_code_of(int status) noexcept;

}  // namespace afresh
