#pragma once
// Errors, sorted by what the receiver does about them. Any other exception is a fault of the
// machine, such as a full disk.

#include <stdexcept>

namespace afresh {

// A person must change a flag, a key or an installation. The text names the cause and the fix.
struct SettingsError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The caller's stop token fired while it was waiting. Nothing is wrong.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

}  // namespace afresh
