#include <fmt/format.h>

#include "cli/exit_status.h"
#include "cli/homecoming.h"
#include "cli/own_folder.h"
#include "cli/quantities.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "common/limits.h"
#include "common/text/units.h"
#include "orchestrator/landing/vault.h"
#include "worker/workspace/cache.h"

namespace afresh::verbs {
namespace {

struct GcFlags {
  std::string older_than = "30d";
  bool dry_run{};
};

using Mode = ServerOptions::Mode;

std::vector<RunId> collect_local(const Checkout& checkout, const LocalState& local,
                                 const Collect& request) {
  std::vector<RunId> removed;
  for (const auto& run : local.runs()) {
    auto connection = std::make_unique<Connection>(whereabouts_of(local, run), Mode::upkeep);
    if (!connection->is_host() || connection->call<Collected>(request).runs.empty()) continue;
    removed.push_back(run);
    if (request.dry_run) continue;
    connection.reset();
    fs::remove_all(local.folder_of(run));
    RunRefs(checkout.repository(), run).erase();
  }
  return removed;
}

void clear_cache(const fs::path& cache, const Collect& request) {
  if (request.dry_run) {
    terminal::print(fmt::format("Would free the cached clones that have been unused for {}.",
                                format_duration(request.older_than)));
    return;
  }
  const auto trimmed = trim_cache(cache, 0, request.older_than);
  terminal::print(fmt::format("Freed {} MiB of cached clones; {} MiB are left.",
                              trimmed.freed_bytes / limits::mib, trimmed.left_bytes / limits::mib));
}

void list(const std::vector<RunId>& runs, const GcFlags& flags) {
  std::string names;
  for (const auto& run : runs) names += (names.empty() ? ": " : ", ") + run.text;
  terminal::print(fmt::format("{} {} at rest for {}{}. Branches stay.",
                              flags.dry_run ? "Would remove" : "Removed",
                              counted(runs.size(), "run"), flags.older_than, names));
}

int gc(const PlaceFlags& place, const GcFlags& flags) {
  const Collect request{parse_duration("--older-than", flags.older_than), flags.dry_run};
  if (const auto where = standing_orchestrator(place)) {
    list(Connection(*where, Mode::upkeep).call<Collected>(request).runs, flags);
  } else if (const fs::path state = place.state;
             !state.empty() && fs::exists(state / worker_folder::alive)) {
    clear_cache(state / worker_folder::cache, request);
  } else {
    const auto checkout = Checkout::here();
    const LocalState local(checkout, place.state);
    list(collect_local(checkout, local, request), flags);
    clear_cache(local.cache(), request);
  }
  return exit_status::done;
}

}  // namespace

void add_gc(Grammar& grammar) {
  const auto flags = std::make_shared<GcFlags>();
  auto verb = grammar.parser.verb("gc", "Remove old runs, their refs and cached clones",
                                  "gc --older-than 7d",
                                  [&grammar, flags] { return gc(grammar.place, *flags); });
  verb.option("--older-than", "TIME", flags->older_than,
              "How long they must have been at rest [30d]");
  verb.flag("--dry-run", flags->dry_run, "Only list the runs");
  grammar.directory_flag(verb);
  verb.option("--state", "DIR", grammar.place.state,
              "A server's or a worker's folder [this repository's runs]");
}

}  // namespace afresh::verbs
