#include "cli/exit_status.h"
#include "cli/follow.h"
#include "cli/homecoming.h"
#include "cli/log_reader.h"
#include "cli/verbs.h"
#include "cli/view/board.h"
#include "cli/view/full_status.h"

namespace afresh::verbs {
namespace {

struct LocalCopy {
  bool complete{};  // `fetch` would change nothing.
  std::string left_alone{};
};

LocalCopy copy_of(const RunStatus& status) {
  try {
    const auto checkout = Checkout::here();
    const auto& repository = checkout.repository();
    std::vector<CommitId> named{status.head};
    for (const auto& task : status.tasks) {
      if (!task.unlanded.empty()) named.push_back(task.unlanded);
    }
    if (repository.present(named) != named) return {};
    if (repository.resolve("refs/heads/" + status.spec.branch) == status.head) return {true};
    if (repository.resolve(head_ref(status.run)) != status.head) return {};
    auto why = checkout.why_left_alone(status.spec.branch, status.head);
    return {!why.empty(), std::move(why)};
  } catch (const SettingsError&) {
    return {};  // With --join and --run, status needs no repository.
  }
}

LatestSteps latest_steps(Session& session) {
  const auto end = session.end_of_log().next;
  LatestSteps steps;
  read_run_log(session, {.marks = true, .from = end - std::min(end, LatestSteps::reach)},
               [&](const LogEntry& entry) { steps.take(entry); });
  return steps;
}

void print_board(Session& session, RunStatus status, const Look& look) {
  status.holds.clear();  // The report has them.
  const auto steps = latest_steps(session);
  auto lines = board_of(status, steps, session.flags(), {.columns = look.room().columns});
  lines.emplace_back();
  look.write(lines);
}

int status(const PlaceFlags& place, const ViewFlags& view) {
  const Look look(view, screen::Stream::out);
  Session session(place, ServerOptions::Mode::inspect);
  const auto extent = place.json ? Session::Extent::whole : Session::Extent::abridged;
  const auto status = with_overview(session, session.status(extent));
  const auto copy = place.json ? LocalCopy{} : copy_of(status);
  if (!place.json && status.state == RunState::running) print_board(session, status, look);
  print_status(session, status, place.json, copy.complete, copy.left_alone, view);
  return exit_status::done;
}

}  // namespace

void add_status(Grammar& grammar) {
  const auto view = std::make_shared<ViewFlags>();
  auto verb = grammar.parser.verb(
      "status", "Show what has landed, what is at work, what needs you, and the cost",
      "status --run r1", [&grammar, view] { return status(grammar.place, *view); });
  declare_color(verb, *view);
  grammar.place_flags(verb);
}

}  // namespace afresh::verbs
