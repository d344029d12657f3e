#include "worker/shell_setting.h"

#include <fmt/format.h>
#include <unistd.h>

#include "common/errors.h"
#include "common/text/file_placeholder.h"
#include "worker/sandbox/named_paths.h"
#include "worker/workspace/command_environment.h"

namespace afresh {

ShellSetting shell_setting(const Settings& settings, const Machine& machine,
                           const SlotPaths& slot) {
  ShellSetting setting{
      .directory = slot.files,
      .scratch = slot.scratch,
      .machine = machine.environment,
      .passed_on = settings.env,
      .secrets = machine.models.secrets,
      .agent_keys = settings.outside.keys,
      .sandbox = plan_sandbox(machine.sandbox, machine.environment, settings, slot)};
  hide_secret_variables(setting);
  return setting;
}

fs::path caches_of(const fs::path& clones) {
  return clones / "caches";
}

void require_files_shown(Shell& shell, const std::string& command, Shell::Role role) {
  const auto* plan = shell.sandbox();
  if (plan == nullptr || !plan->floored) return;
  for (const auto& path : paths_named_in(command, plan->machine)) {
    std::error_code out_of_reach;
    if (fs::is_regular_file(path, out_of_reach) && shell.hides(path, role)) {
      throw_hidden(shell, command, path);
    }
  }
}

std::string_view sandbox_hint(const Shell& shell) {
  return shell.sandboxed()
             ? " The sandbox hides most files outside the clone; --allow-path PATH shows one."
             : "";
}

void throw_hidden(const Shell& shell, const std::string& command, const fs::path& path) {
  throw SettingsError(fmt::format(
      "`{}` needs {}, which the sandbox hides. {} --allow-path {}", command, path.string(),
      shell.sandbox()->floored ? "Start the worker with" : "Give", shell_quoted(path.string())));
}

void throw_not_installed(const std::string& command, const std::string& program) {
  std::error_code out_of_reach;
  if (program.starts_with('/') && fs::is_regular_file(program, out_of_reach) &&
      ::access(program.c_str(), X_OK) != 0) {
    throw SettingsError(fmt::format("`{}` needs `{}`, which is not executable. Run chmod +x {}",
                                    command, program, shell_quoted(program)));
  }
  throw SettingsError(
      fmt::format("`{}` needs `{}`, which is not installed. Install it, put it on PATH, or correct "
                  "the command.",
                  command, program));
}

}  // namespace afresh
