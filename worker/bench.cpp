#include "worker/bench.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"

namespace afresh {

void throw_not_installed(const std::string& command, const std::string& program) {
  throw SettingsError(
      fmt::format("`{}` needs `{}`, which is not installed. Install it, put it on PATH, or correct "
                  "the command.",
                  command, program));
}

Bench::Bench(Lease& lease, const Machine& machine, const CachedRepository& repository,
             const fs::path& clones)
    : lease_(lease),
      repository_(repository),
      clone_(repository.objects(), clones),
      setting_{clone_.files(), clone_.scratch(), machine.environment, lease.grant().settings.env,
               machine.models.secrets} {}

void Bench::lay_out(const CommitId& commit) {
  if (commit != laid_out_) repository_.fetch(lease_.link(), {commit}, lease_.stop());
  laid_out_ = commit;
  tidy();
}

void Bench::prepare(const CommitId& landed) {
  const auto stamp = fmt::format("{:016x}", lease_.grant().run_token);
  if (clone_.stamp() == stamp) return;
  lay_out(landed);
  set_up();
  clone_.set_stamp(stamp);
}

void Bench::tidy() {
  clone_.check_out(laid_out_, lease_.stop());
}

CheckResult Bench::check(const Command& command, unsigned attempts) {
  lease_.log(LogKind::action, fmt::format("Check({})", display(command)));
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
  auto snapshot = clone_.snapshot(
      task.base, fmt::format("Iteration {} of task {}", task.iteration, task.id.text));
  if (snapshot.commit != task.start) {
    repository_.ship(lease_.link(), snapshot.commit, task.start, lease_.abandon());
  }
  laid_out_ = snapshot.commit;
  return snapshot;
}

std::string Bench::diffstat(const TaskOrder& task) const {
  if (task.base == task.start) return {};
  return valid_utf8(repository_.objects().git(
      {{"diff-tree", "-r", "--stat=100", "--stat-count=30", task.base.text, task.start.text}}));
}

void Bench::set_up() {
  const auto& grant = lease_.grant();
  if (const auto& setup = grant.settings.setup; !setup.empty()) {
    if (const auto result = check({setup}); !result.passed) {
      throw SettingsError(fmt::format("--setup `{}` {}. Mend it, and start again.\n{}", setup,
                                      result.timed_out ? "ran past --check-timeout" : "failed",
                                      excerpt(result.output, 1000)));
    }
  }
  auto probe = shell();
  for (const auto& command : grant.needs) {
    if (const auto program = probe.missing_program(command)) throw_not_installed(command, *program);
  }
}

}  // namespace afresh
