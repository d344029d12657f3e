#include "worker/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/gate/attempts.h"
#include "common/gate/retest.h"
#include "common/gate/test_ids.h"
#include "common/limits.h"
#include "common/text/text.h"
#include "worker/junit/report_files.h"
#include "worker/outside/answer_text.h"
#include "worker/shell_setting.h"

namespace afresh {
namespace {

class GateBench {
 public:
  GateBench(Lease& lease, const Secrets& secrets, Bench& bench)
      : lease_(lease), secrets_(secrets), bench_(bench) {}

  CheckResult run(const CommitId& commit, const Command& command,
                  const std::vector<std::string>& junit) {
    // Each run sees the commit, whatever the one before it rewrote.
    bench_.lay_out(commit);
    ReportFiles reports(bench_.shell().directory(), junit);
    // What the commit itself holds comes back, and counts as stale.
    if (reports.remove_old()) bench_.tidy();
    reports.mark();
    auto result = bench_.check(command);
    result.output = result.passed ? "" : excerpt(result.output, limits::failure_bytes);
    if (!result.timed_out) reports.read_new(result, secrets_);
    return result;
  }

  std::optional<CheckResult> retest(const CommitId& commit, const GateCommand& check,
                                    std::span<const std::string> ids) {
    const auto script = retest_script(lease_.grant().settings.gate.retest, ids);
    if (!script) return std::nullopt;
    auto result = run(commit, {*script}, check.junit);
    if (!reports_on_all(result, ids) && !std::exchange(warned_, true)) {
      lease_.log(LogKind::warning,
                 fmt::format("--retest did not report on every test that it was given, so the "
                             "whole check runs in its place. It has to write the same reports as "
                             "the check, such as {}; `afresh log --full` shows what it did.",
                             parts_of_test(ids.front()).report));
    }
    return result;
  }

 private:
  Lease& lease_;
  const Secrets& secrets_;
  Bench& bench_;
  bool warned_ = false;
};

// The absolute paths on the lines that say that something is missing.
std::vector<fs::path> paths_missed(std::string_view output) {
  std::vector<fs::path> paths;
  for (auto line : split(output, '\n')) {
    const auto says = [&](std::string_view text) { return line.find(text) != std::string::npos; };
    if (!says("No such file") && !says("not found") && !says("Cannot find module")) continue;
    std::ranges::replace_if(
        line, [](char c) { return std::string_view(":,'\"`").find(c) != std::string_view::npos; },
        ' ');
    for (const auto& word : split(line, ' ')) {
      if (word.starts_with('/')) paths.emplace_back(word);
    }
  }
  return paths;
}

// A check that fails on the base becomes a goal and guards nothing, so the sandbox must not be why.
void suspect_sandbox(Lease& lease, Shell& shell, const std::string& command,
                     const CheckResult& result) {
  constexpr std::size_t quoted_bytes = 400;
  if (result.passed || result.timed_out || !shell.sandboxed()) return;
  for (const auto& path : paths_missed(result.output)) {
    if (shell.hides(path)) throw_hidden(shell, command, path);
  }
  const auto said = trimmed(result.output);
  if (said.empty() || !result.missing_program.empty()) return;
  lease.log(LogKind::warning,
            fmt::format("`{}` fails before any work. If it passes for you, stop the run.{}\n{}",
                        command, sandbox_hint(shell), end_of(said, quoted_bytes)));
}

}  // namespace

Gated run_gate(Lease& lease, const Secrets& secrets, Bench& bench, const GateOrder& order) {
  bench.prepare(order.parent.empty() ? order.commit : order.parent);
  GateBench gate(lease, secrets, bench);
  auto gated = carry_out_gate(
      order, {[&](const CommitId& commit, const GateCommand& check) {
                return gate.run(commit, check.command, check.junit);
              },
              [&](const CommitId& commit, const GateCommand& check,
                  std::span<const std::string> ids) { return gate.retest(commit, check, ids); }});
  if (!order.first) return gated;
  auto shell = bench.shell();
  for (std::size_t i = 0; i < std::min(order.commands.size(), gated.results.size()); ++i) {
    suspect_sandbox(lease, shell, order.commands[i].command.text, gated.results[i]);
  }
  return gated;
}

}  // namespace afresh
