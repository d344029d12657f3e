// How a run's settings and a worker's machine make a Shell, and the errors for what it cannot find.
#pragma once

#include "worker/machine.h"
#include "worker/sandbox/plan.h"
#include "worker/workspace/shell.h"

namespace afresh {

// Throws SettingsError if the sandbox that it needs cannot be had.
ShellSetting shell_setting(const Settings& settings, const Machine& machine, const SlotPaths& slot);

// Where the package caches of those clones are kept.
fs::path caches_of(const fs::path& clones);

// Throws SettingsError if the command names a file that the worker's own --sandbox keeps from it.
void require_files_shown(Shell& shell, const std::string& command, Shell::Role role);

// For an error that the sandbox may be behind. Empty if there is none, or else starts with a space.
std::string_view sandbox_hint(const Shell& shell);

// These two throw a SettingsError.
[[noreturn]] void throw_hidden(const Shell& shell, const std::string& command,
                               const fs::path& path);
[[noreturn]] void throw_not_installed(const std::string& command, const std::string& program);

}  // namespace afresh
