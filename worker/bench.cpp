#include "worker/bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "common/errors.h"
#include "common/git/patch_ref.h"
#include "common/sha256.h"
#include "common/text/file_placeholder.h"
#include "common/text/some_of.h"
#include "common/text/text.h"
#include "worker/shell_setting.h"

namespace afresh {
namespace {

// All that a person wrote, but for the agent's command.
std::vector<std::string> commands_of(const Grant& grant) {
  auto commands = grant.needs;
  std::erase(commands, grant.settings.agent);
  commands.insert(commands.end(), {grant.settings.setup, grant.settings.gate.retest});
  return commands;
}

// Tasks that end together and shared the cores would all wait for the last, and then end together
// again. One after another, the first are soon back at work. Nobody waits long behind a large
// clone.
Turns::Turn clone_turn(const Lease& lease, Turns& turns, const std::stop_token& stop) {
  static const auto cores = std::thread::hardware_concurrency();
  const bool is_task = std::holds_alternative<TaskOrder>(lease.grant().order);
  return {turns, is_task ? cores : 0, stop, std::chrono::seconds(2)};
}

void warn_of_strays(Lease& lease, const std::vector<std::string>& paths) {
  if (paths.empty()) return;
  lease.log(
      LogKind::warning,
      fmt::format("--setup made or changed {}. git does not ignore that, so it is undone before "
                  "any work. If the work needs it, list it in .gitignore or commit it.",
                  some_of(paths)));
}

}  // namespace

Bench::Bench(Lease& lease, const Machine& machine, const CachedRepository& repository,
             const fs::path& clones)
    : lease_(lease),
      repository_(repository),
      clone_(repository.objects(), repository.take_slot(clones), furnishing(machine)),
      setting_(setting_for(machine, clones)) {
  if (!clone_.stamp().starts_with(run_stamp())) clone_.forget_last_run();
}

ShellSetting Bench::setting_for(const Machine& machine, const fs::path& clones) const {
  const auto& grant = lease_.grant();
  const auto& objects = repository_.objects();
  // Gates and tasks have caches apart, so that no agent can leave anything in a gate's.
  SlotPaths slot{.files = clone_.files(),
                 .scratch = clone_.scratch(),
                 .borrowed = {objects.git_dir() / "objects", LfsStore(objects).folder()},
                 .commands = commands_of(grant),
                 .caches = caches_of(clones)};
  // Before there is anything in it.
  if (grant.settings.workspace.lfs) fs::create_directories(slot.borrowed.back());
  auto setting = shell_setting(grant.settings, machine, slot);
  setting.slot = clone_.number();
  return setting;
}

Furnishing Bench::furnishing(const Machine& machine) const {
  const auto bring_parcel = [this](const CommitId& commit) {
    try {
      repository_.fetch_parcel(lease_.link(), commit, lease_.stop());
      return true;
    } catch (const Refused& refused) {
      if (refused.cause != RefusalCause::invalid) throw;
      return false;
    }
  };
  return {lease_.grant().settings.workspace, bring_parcel,
          [this](const auto& pointers, const std::stop_token& stop) {
            repository_.fetch_lfs(lease_.link(), pointers, stop);
          },
          machine.models.secrets};
}

std::string Bench::run_stamp() const {
  return fmt::format("{:016x}", lease_.grant().run_token);
}

// Tells one run from another, and within a run one state of --setup's inputs from another.
std::string Bench::stamp_for(const CommitId& commit) const {
  const auto& globs = lease_.grant().settings.workspace.setup_inputs;
  if (globs.empty()) return run_stamp();
  std::string inputs;
  for (const auto& file : repository_.objects().changes(empty_tree, commit.text, globs)) {
    inputs += index_record(file.path, file.after);
  }
  return run_stamp() + sha256(inputs);
}

void Bench::prepare(const CommitId& landed) {
  if (clone_.stamp().starts_with(run_stamp())) return;
  const auto& grant = lease_.grant();
  bring(landed);
  if (const auto& setup = grant.settings.setup; !setup.empty()) {
    if (const auto result = run_logged("Setup", {setup}, 1); !result.passed) {
      throw SettingsError(fmt::format("--setup `{}` {}. Mend it, and start again.{}\n{}", setup,
                                      result.timed_out ? "ran past --check-timeout" : "failed",
                                      sandbox_hint(shell()), excerpt(result.output, 1000)));
    }
    // A gate's clone is the first to be set up, and those of the tasks would only repeat it.
    if (!std::holds_alternative<TaskOrder>(grant.order)) warn_of_strays(lease_, clone_.strays());
  }
  auto probe = shell();
  for (const auto& command : grant.needs) {
    const auto role = command == grant.settings.agent ? Shell::Role::agent : Shell::Role::command;
    require_files_shown(probe, command, role);
    if (const auto program = probe.missing_program(command, role)) {
      throw_not_installed(command, *program);
    }
  }
  require_files_shown(probe, grant.settings.gate.retest, Shell::Role::command);
  clone_.set_stamp(stamp_for(landed));
  just_prepared_ = grant.settings.setup.empty();
}

void Bench::lay_out(const CommitId& commit) {
  if (std::holds_alternative<TaskOrder>(lease_.grant().order)) clone_.hurry();
  if (!std::exchange(just_prepared_, false) || commit != laid_out_) bring(commit);
  setup_failed_ = false;
  if (lease_.grant().settings.workspace.setup_inputs.empty()) return;
  if (clone_.stamp() != stamp_for(commit)) set_up(1);
}

void Bench::bring(const CommitId& commit) {
  if (commit != laid_out_) repository_.fetch(lease_.link(), {commit}, lease_.stop());
  laid_out_ = commit;
  tidy();
}

CheckResult Bench::set_up(unsigned attempts) {
  // Half a setup suits no inputs, not even the old ones.
  clone_.set_stamp(run_stamp());
  const auto& setup = lease_.grant().settings.setup;
  auto result = run_logged("Setup", {setup}, attempts);
  tidy();
  setup_failed_ = !result.passed;
  if (result.passed) {
    clone_.set_stamp(stamp_for(laid_out_));
  } else {
    result.missing_program.clear();
    result.output =
        fmt::format("--setup `{}` failed after its inputs changed:\n{}", setup, result.output);
  }
  return result;
}

void Bench::tidy() {
  const auto turn = clone_turn(lease_, repository_.turns().check_outs, lease_.stop());
  clone_.check_out(laid_out_, lease_.stop());
}

CheckResult Bench::check(const Command& command, unsigned attempts) {
  if (setup_failed_) {
    if (auto result = set_up(attempts); !result.passed) return result;
  }
  const Turns::Turn turn(repository_.turns().checks, lease_.grant().settings.limits.check_jobs,
                         lease_.stop());
  return run_logged("Check", command, attempts);
}

CheckResult Bench::run_logged(std::string_view what, const Command& command, unsigned attempts) {
  lease_.log(LogKind::action, fmt::format("{}({})", what, display(command)));
  auto result = run_check(
      setting_, command, attempts, lease_.grant().settings.limits.check_timeout, [this] { tidy(); },
      lease_.stop());
  const auto verdict =
      result.timed_out ? "timed out" : fmt::format("exit status {}", result.exit_code);
  lease_.log(LogKind::observation,
             result.passed ? "passed" : fmt::format("failed: {}\n{}", verdict, result.output));
  return result;
}

Snapshot Bench::commit_and_ship(const TaskOrder& task) {
  auto snapshot = [&] {
    const auto turn = clone_turn(lease_, repository_.turns().snapshots, lease_.abandon());
    return clone_.snapshot(task.base,
                           fmt::format("Iteration {} of task {}", task.iteration, task.id.text),
                           lease_.abandon());
  }();
  // First, so that the orchestrator never has a pointer without its object.
  repository_.ship_lfs(lease_.link(), snapshot.lfs, lease_.abandon());
  if (snapshot.commit != task.start) {
    repository_.ship(lease_.link(), snapshot.commit, task.start, lease_.abandon());
  }
  if (!snapshot.patch.empty()) {
    repository_.ship(lease_.link(), snapshot.patch, {}, lease_.abandon());
    snapshot.refusal += fmt::format("The user has it as a patch: git show {}:{}\n",
                                    patch_ref(lease_.grant().run, snapshot.patch), patch_file);
  }
  if (!snapshot.refusal.empty()) lease_.log(LogKind::warning, trimmed(snapshot.refusal));
  laid_out_ = snapshot.commit;
  return snapshot;
}

std::string Bench::diffstat(const TaskOrder& task) const {
  if (task.base == task.start) return {};
  return valid_utf8(repository_.objects().git(
      {{"diff-tree", "-r", "--stat=100", "--stat-count=30", task.base.text, task.start.text}}));
}

}  // namespace afresh
