#include "cli/exit_status.h"
#include "cli/follow.h"
#include "cli/verbs.h"

namespace afresh::verbs {
namespace {

// With --join and --run, status needs no repository.
bool is_here(const RunStatus& status) {
  try {
    const auto repository = Checkout::here().repository();
    std::vector<CommitId> named{status.head};
    for (const auto& task : status.tasks) {
      if (!task.unlanded.empty()) named.push_back(task.unlanded);
    }
    return repository.resolve("refs/heads/" + status.spec.branch) == status.head &&
           repository.present(named) == named;
  } catch (const SettingsError&) {
    return false;
  }
}

}  // namespace

int status(const PlaceFlags& place) {
  Session session(place, ServerOptions::Mode::inspect);
  const auto status = session.status();
  print_status(session, status, place.json, !place.json && is_here(status));
  return exit_status::done;
}

}  // namespace afresh::verbs
