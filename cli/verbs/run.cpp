#include <fmt/format.h>

#include "cli/follow.h"
#include "cli/report.h"
#include "cli/settings.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "common/limits.h"
#include "common/random.h"
#include "common/wire/pack_transfer.h"

namespace afresh::verbs {
namespace {

void require_matches(const Checkout& checkout, const RunSpec& spec) {
  std::size_t count = 0;
  for (const auto& glob : spec.globs) {
    const auto matches = checkout.repository().files(spec.base, {glob}).size();
    count += matches;
    if (matches > 0) continue;
    const bool deeper = !checkout.repository().files(spec.base, {"**/" + glob}).empty();
    throw SettingsError(fmt::format(
        "--each '{}' matches no file of HEAD. {}", glob,
        deeper ? fmt::format("`*` stays within a folder; try --each '**/{}'.", glob)
               : "Globs start at the repository's root, and see committed files only."));
  }
  if (count > limits::tasks_per_run) {
    throw SettingsError(
        fmt::format("--each matches over {} files. Narrow it.", limits::tasks_per_run));
  }
}

void require_cluster_for(const RunFlags& flags, const SettingsFlags& settings) {
  if (!settings.detach && flags.require.empty()) return;
  throw SettingsError(fmt::format("{} is for a cluster. Add --join and --key, or leave it out.",
                                  settings.detach ? "--detach" : "--require"));
}

void say_what_to_expect(const Checkout& checkout, const RunStatus& status,
                        const SettingsFlags& flags) {
  const auto& spec = status.spec;
  terminal::say(opening_of(status));
  auto notes = checkout.caveats(spec.base);
  if (spec.checks.empty() && spec.task_check.empty()) {
    notes.emplace_back("there is no --check, so nothing but a claim may judge the work");
  }
  if (flags.sandbox != "off") {
    notes.emplace_back(
        "commands run in private clones, but with no sandbox: they can do all that the worker's "
        "user can");
  }
  for (const auto& note : notes) terminal::say("Note: " + note);
}

void start(Session& session, const Checkout& checkout, const RunSpec& spec,
           const std::stop_token& stop) {
  auto& connection = session.connection();
  const TemporaryFolder spool;
  const auto haves = connection.call<Tips>(ListTips{spec.repository}, stop).commits;
  connection.use(
      [&](Link& link, const std::stop_token& either) {
        send_commits(link, checkout.repository(),
                     {spec.repository, {spec.base}, haves, spool.path()}, either);
      },
      stop);
  session.run =
      connection.call<RunName>(StartRun{random_id(), session.run, checkout.next_run_number(), spec})
          .run;
}

}  // namespace

int run(const PlaceFlags& place, const RunFlags& flags, const SettingsFlags& settings) {
  const Signals signals;
  const auto checkout = Checkout::here();
  const bool on_cluster = standing_orchestrator(place).has_value();
  auto spec = spec_from(flags, settings, on_cluster);
  if (!on_cluster) require_cluster_for(flags, settings);
  const auto name = run_named(flags.name, "--name");
  const auto likely_name =
      name.empty() ? fmt::format("r{}", checkout.next_run_number()) : name.text;
  checkout.require_new_branch(spec.branch.empty() ? "afresh/" + likely_name : spec.branch);
  spec.base = checkout.base();
  spec.repository = checkout.id();
  spec.author = checkout.author();
  require_matches(checkout, spec);

  Session session(place, checkout, name);
  try {
    start(session, checkout, spec, signals.received());
    if (const auto& local = session.local()) {
      local->publish(session.run);
      session.connection().start_worker(spec.settings, local->cache());
    }
  } catch (...) {
    session.discard(spec.repository);
    throw;
  }
  say_what_to_expect(checkout, session.connection().call<RunStatus>(GetStatus{session.run}),
                     settings);
  if (settings.detach) return leave_running(session, place.json);
  try {
    return follow(session, checkout, {0, signals, true, place.json});
  } catch (const RunRefused&) {
    session.discard(spec.repository);
    throw;
  }
}

}  // namespace afresh::verbs
