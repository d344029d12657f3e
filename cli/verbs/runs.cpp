#include <fmt/format.h>

#include <ranges>
#include <thread>

#include "cli/exit_status.h"
#include "cli/quantities.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "cli/view/full_status.h"
#include "cli/view/look.h"
#include "cli/view/run_list.h"
#include "common/edition.h"
#include "common/errors.h"
#include "common/sleep.h"
#include "common/text/units.h"

namespace afresh::verbs {
namespace {

using Mode = ServerOptions::Mode;

constexpr std::size_t default_limit = 30;
// For a process that holds a run's store. Ctrl+Z may have stopped it.
constexpr Duration patience = std::chrono::seconds(10);

struct RunsFlags {
  std::string limit{};
  bool all{};
  ViewFlags view{};
};

// Oldest first.
std::vector<RunSummary> summaries_from(Connection& connection, const RepositoryId& repository,
                                       const std::stop_token& stop = {}) {
  auto runs = connection.call<Runs>(ListRuns{repository}, stop).runs;
  if (!connection.is_host()) return runs;
  for (auto& run : runs) put_to_rest(run);
  return runs;
}

ListedRun local_run(const LocalState& local, const RunId& run) {
  try {
    Connection connection(whereabouts_of(local, run), Mode::inspect);
    std::stop_source late;
    const std::jthread timer([&](const std::stop_token& answered) {
      if (sleep_for(patience, answered)) late.request_stop();
    });
    const auto summaries = summaries_from(connection, {}, late.get_token());
    if (!summaries.empty()) return {summaries.back()};
    return {{run}, fmt::format("its store in {} is empty.", local.folder_of(run).string())};
  } catch (const Interrupted&) {
    return {{run}, "its process does not answer. If Ctrl+Z stopped it, type `fg` there."};
  } catch (const std::exception& error) {
    return {{run}, error.what()};
  }
}

RunList local_runs(const PlaceFlags& place, std::size_t limit) {
  const LocalState local(Checkout::here(), place.state);
  const auto names = local.runs();
  RunList list{.total = names.size()};
  for (const auto& name : names | std::views::reverse | std::views::take(limit))
    list.runs.push_back(local_run(local, name));
  return list;
}

RunList standing_runs(const Whereabouts& where, bool all, std::size_t limit) {
  Connection connection(where, Mode::inspect);
  if (connection.call<Workers>(ListWorkers{}).edition < oversight_edition)
    throw SettingsError("the orchestrator runs an older afresh, which lists no runs. Upgrade it.");
  RepositoryId repository;
  try {
    if (!all) repository = Checkout::here().id();
  } catch (const SettingsError&) {
    repository = {};  // Outside a repository, those of all.
  }
  const auto summaries = summaries_from(connection, repository);
  RunList list{.total = summaries.size()};
  for (const auto& summary : summaries | std::views::reverse | std::views::take(limit))
    list.runs.push_back({summary});
  return list;
}

void print_runs(const RunList& list, const Look& look) {
  const auto now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
  look.write(table_of(list, now, look.room().columns));
  for (const auto& [summary, error] : list.runs) {
    if (!error.empty()) terminal::say(fmt::format("{}: {}", summary.run.text, error));
  }
  if (list.runs.size() < list.total) {
    terminal::say(fmt::format("And {}. To list all: --limit {}",
                              counted(list.total - list.runs.size(), "older run"), list.total));
  }
}

int runs(const PlaceFlags& place, const RunsFlags& flags) {
  const Look look(flags.view, screen::Stream::out);
  auto limit = default_limit;
  set_count(limit, "--limit", flags.limit, most_of_anything);
  const auto where = standing_orchestrator(place);
  if (flags.all && !where)
    throw SettingsError("--all is for a cluster. Add --join and --key, or leave it out.");
  const auto list = where ? standing_runs(*where, flags.all, limit) : local_runs(place, limit);
  if (place.json) {
    print_json(list);
  } else if (list.runs.empty()) {
    terminal::say("There is no run yet. Start one with `afresh run` or `afresh loop`.");
  } else {
    print_runs(list, look);
  }
  return exit_status::done;
}

}  // namespace

void add_runs(Grammar& grammar) {
  const auto flags = std::make_shared<RunsFlags>();
  auto verb =
      grammar.parser.verb("runs", "List the repository's runs, newest first", "runs --limit 5",
                          [&grammar, flags] { return runs(grammar.place, *flags); });
  verb.option("--limit", "N", flags->limit, "At most this many [30]");
  verb.flag("--all", flags->all, "On a cluster: those of every repository");
  declare_color(verb, flags->view);
  grammar.place_flags(verb, false);
}

}  // namespace afresh::verbs
