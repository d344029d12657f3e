#include "cli/hand_off/hand_off.h"

#include <fmt/format.h>

#include "cli/hand_off/courier.h"
#include "cli/hand_off/need_watch.h"
#include "cli/hand_off/pull_request.h"
#include "cli/homecoming.h"
#include "cli/terminal.h"
#include "cli/view/full_status.h"
#include "cli/written_report/compose.h"
#include "common/errors.h"

namespace afresh {
namespace {

void require_follower(const SettingsFlags& flags) {
  const auto& given = flags.watch.hand_off;
  std::vector<std::string_view> names;
  if (!given.notify.empty()) names.emplace_back("--notify");
  if (!given.webhook.empty()) names.emplace_back("--webhook");
  if (!given.push.empty()) names.emplace_back("--push");
  if (given.pull_request) names.emplace_back("--pr");
  if (!flags.detach || names.empty()) return;
  throw SettingsError(
      fmt::format("after --detach nothing follows the run, so nothing would carry out {}. Give "
                  "that to `afresh attach` instead.",
                  fmt::join(names, " and ")));
}

// Empty if the branch is to be pushed. Whoever stops a run may well do so to keep it from going
// out.
std::string why_not_pushed(const RunStatus& status) {
  if (!makes_branch(status.spec)) return "this run makes no branch";
  if (status.head == status.spec.base) return "nothing has landed";
  if (status.state == RunState::paused || status.state == RunState::cancelled)
    return fmt::format("the run is {}", name_of(status.state));
  return {};
}

void warn(const std::vector<std::string>& complaints) {
  for (const auto& complaint : complaints) terminal::say("warning: " + complaint);
}

}  // namespace

struct HandOff::Parts {
  explicit Parts(const HandOffFlags& flags) : courier(flags.notify, flags.webhook) {}

  // Fills in `delivery` as far as it gets.
  void pass_on(Session& session, const RunStatus& status, bool fetched, Delivery& delivery) const {
    if (!remote) return;
    if (const auto why = why_not_pushed(status); !why.empty()) {
      terminal::say(fmt::format("Nothing was pushed, as {}.", why));
      return;
    }
    if (!fetched)
      throw HandOffError("nothing was pushed, as the branch is not in this repository.");
    remote->push(status);
    delivery.remote = remote->name();
    terminal::say(fmt::format("Pushed {} to {}.", status.spec.branch, remote->name()));
    if (!pull_requests) return;
    const auto request =
        pull_requests->submit(*remote, status, pull_request_text(outline_of(session, status)));
    delivery.pull_request = request.url;
    terminal::say(fmt::format("{}: {}", request.action, request.url));
  }

  Courier courier;
  NeedWatch needs;
  std::optional<Remote> remote;
  std::optional<PullRequests> pull_requests;
};

HandOff::HandOff(const SettingsFlags& flags, const Checkout& checkout) {
  require_follower(flags);
  const auto& given = flags.watch.hand_off;
  parts_ = std::make_unique<Parts>(given);
  if (given.push.empty() && !given.pull_request) return;
  try {
    const auto& remote =
        parts_->remote.emplace(checkout, given.push.empty() ? "origin" : given.push);
    if (given.pull_request) parts_->pull_requests.emplace(remote);
  } catch (const HandOffError& error) {
    throw SettingsError(error.what());
  }
}

HandOff::HandOff(HandOff&& other) noexcept = default;
HandOff::~HandOff() = default;

void HandOff::require_new_branch(const std::string& branch) const {
  const auto& remote = parts_->remote;
  if (!remote || !remote->branches().contains(branch)) return;
  throw SettingsError(fmt::format(
      "{} has a branch {} already, and afresh never pushes over one. Give another --name or "
      "--branch.",
      remote->name(), branch));
}

void HandOff::observe(const Session& session, const RunStatus& status) {
  auto& courier = parts_->courier;
  if (!courier.has_channels()) return;
  warn(courier.complaints());
  // At rest, the last notice tells of the needs.
  if (!status.overview || status.state != RunState::running) return;
  if (const auto fresh = parts_->needs.take(*status.overview, NeedWatch::Clock::now()))
    courier.send(notice_of_needs(status, *fresh, session.flags()), status.spec.settings);
}

bool HandOff::conclude(Session& session, const RunStatus& status, bool fetched) {
  Delivery delivery;
  try {
    parts_->pass_on(session, status, fetched, delivery);
  } catch (const std::runtime_error& error) {
    delivery.problem = error.what();
    terminal::say(
        fmt::format("afresh: {}\nThe work is safe. To try again, give the same flags to `{}`.",
                    error.what(), session.command("attach")));
  }
  if (auto& courier = parts_->courier; courier.has_channels()) {
    const auto last = with_overview(session, status);
    courier.send(notice_of_rest(last, delivery, session.flags()), status.spec.settings);
    warn(courier.finish());
  }
  return delivery.problem.empty();
}

}  // namespace afresh
