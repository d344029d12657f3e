#include <fmt/format.h>

#include "cli/exit_status.h"
#include "cli/json.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "cli/view/table.h"
#include "common/errors.h"
#include "common/text/units.h"

namespace afresh::verbs {
namespace {

void print_workers(const std::vector<WorkerView>& workers) {
  std::vector<TableRow> rows{row_of_texts({"WORKER", "BUSY", "STATE", "HEARD", "LABELS"})};
  for (const auto& worker : workers) {
    const auto* state = worker.set_aside.empty() ? "ready" : "set aside";
    rows.push_back(row_of_texts({worker.id.text, fmt::format("{}/{}", worker.busy, worker.slots),
                                 worker.draining ? "draining" : state,
                                 format_duration(worker.silence) + " ago",
                                 fmt::format("{}", fmt::join(worker.labels, ","))}));
  }
  const auto lines = aligned(rows);
  terminal::print(lines.front().text());
  for (std::size_t i = 0; i < workers.size(); ++i) {
    terminal::print(lines[i + 1].text());
    for (const auto& why : workers[i].set_aside) terminal::print("  from " + why);
  }
}

int workers(const PlaceFlags& place) {
  Connection connection(require_standing_orchestrator(place), ServerOptions::Mode::inspect);
  const auto pool = connection.call<Workers>(ListWorkers{});
  if (connection.is_host()) {
    throw SettingsError(nobody_serves(connection.whereabouts()));
  }
  if (place.json) {
    print_json(pool);
  } else if (pool.workers.empty()) {
    terminal::print("No worker has joined. Start one with `afresh worker`.");
  } else {
    print_workers(pool.workers);
  }
  return exit_status::done;
}

}  // namespace

void add_workers(Grammar& grammar) {
  auto verb = grammar.parser.verb("workers", "List a cluster's workers",
                                  "workers --join tcp://HOST:7470 --key client.key",
                                  [&grammar] { return workers(grammar.place); });
  grammar.place_flags(verb, false);
}

}  // namespace afresh::verbs
