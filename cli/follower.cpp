#include "cli/follower.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/homecoming.h"
#include "cli/prompt_file.h"
#include "cli/terminal.h"
#include "common/sleep.h"

namespace afresh {
namespace {

// Each update costs several runs of git, and may leave a pack that slows all later ones. So they
// grow rarer the more there have been.
constexpr Duration first_update_interval = std::chrono::seconds(1);
constexpr Duration longest_update_interval = std::chrono::seconds(30);
// A little less than a page of the log is waited for, so that no idle turn goes without a glance.
constexpr Duration glance_interval = std::chrono::milliseconds(950);
// The live view sets its own pace, however much or little happens.
constexpr Duration busy_frame = std::chrono::milliseconds(150);
constexpr Duration idle_frame = std::chrono::milliseconds(450);

}  // namespace

Follower::Follower(Session& session, const Checkout& checkout, const FollowOptions& options,
                   RunStatus status, std::optional<RunEvents>& events)
    : session_(session),
      checkout_(checkout),
      options_(options),
      status_(std::move(status)),
      events_(events),
      // Whatever reads the events may write to the same terminal.
      display_(options.onlookers.look, options.onlookers.look.fitted && !events, status_.spec.kind,
               session.flags()),
      position_(options.from),
      update_interval_(first_update_interval) {
  if (display_.is_live()) first_end_ = session.end_of_log().next;
}

// Once the run is pausing, its end is waited for.
std::stop_token Follower::stop() const {
  return interrupted_ ? std::stop_token{} : options_.signals.received();
}

template <class Expected>
std::optional<Expected> Follower::ask(const Request& request) {
  try {
    return session_.connection().call<Expected>(request, stop());
  } catch (const Interrupted&) {
    return std::nullopt;
  }
}

bool Follower::until_rest() {
  const PromptWatcher watcher(session_, status_.spec, options_.owns_run);
  while (stays()) {
    auto page = next_page();
    if (!page) continue;
    const auto frame = page->entries.empty() ? idle_frame : busy_frame;
    show(std::move(page->entries));
    const bool running = page->state == RunState::running && !session_.is_orphaned();
    if (running) {
      glance(!page->more);
    } else if (!page->more) {
      display_.hide();
      if (!is_resumed()) return true;
    }
    if (page->begun && makes_branch(status_.spec)) update_branch(page->head);
    if (display_.is_live() && running && !page->more) sleep_for(frame, stop());
  }
  display_.hide();
  return false;
}

// Answers a signal, by pausing the run or by leaving it.
bool Follower::stays() {
  if (interrupted_ || !options_.signals.received().stop_requested()) return true;
  // A cluster's run outlives a terminal that closes, or a laptop that shuts down.
  const bool ends_with_us = session_.local() || options_.signals.by_keyboard();
  if (!options_.owns_run || !ends_with_us) return false;
  interrupted_ = true;
  options_.onlookers.look.write(
      {Line().hang().add("Pausing, and saving the work so far. Ctrl+C again leaves at once.",
                         Ink::yellow),
       Line("Either way, go on with: ").add(session_.command("resume"), Ink::cyan)});
  session_.connection().call<Done>(StopRun{session_.run});
  return true;
}

bool Follower::is_resumed() {
  if (interrupted_) return false;
  if (options_.onlookers.page.resumes(stop())) return true;
  interrupted_ = stop().stop_requested();
  return false;
}

std::optional<LogPage> Follower::next_page() {
  // The view shows only the latest steps, so it need not read a whole night's.
  const bool detailed =
      events_ || (display_.is_live() && position_ + LatestSteps::reach >= first_end_);
  auto page = ask<LogPage>(ReadLog{.run = session_.run,
                                   .from = position_,
                                   .transcripts = detailed || display_.prints_steps(),
                                   .wait = !display_.is_live(),
                                   .marks = detailed});
  if (page) position_ = page->next;
  return page;
}

void Follower::show(std::vector<LogEntry> entries) {
  for (const auto& entry : entries) {
    if (events_ && entry.kind != LogKind::prompt) events_->take(entry);
  }
  display_.take(std::move(entries));
}

void Follower::glance(bool caught_up) {
  const auto time = Clock::now();
  const bool due = time >= next_glance_;
  const bool draws = display_.is_live() && caught_up;
  if (!due && !draws) return;
  const auto now = ask<RunStatus>(GetStatus{.run = session_.run, .overview = true});
  if (!now) return;
  display_.take(*now);
  // The events of the run's end wait for the last of its log.
  if (!due || now->state != RunState::running) return;
  next_glance_ = time + glance_interval;
  if (events_ && caught_up) events_->take(*now);
  if (now->overview) options_.onlookers.hand_off.observe(session_, *now);
}

void Follower::update_branch(const CommitId& head) {
  if (head == brought_ || Clock::now() < next_update_) return;
  status_.head = brought_ = head;
  try {
    bring_branch(session_, checkout_, status_);
  } catch (const GitError& error) {
    // The run goes on, and the end tries again.
    terminal::say(fmt::format("cannot update your copy of the branch: {}", error.what()));
  }
  next_update_ = Clock::now() + update_interval_;
  update_interval_ = std::min(update_interval_ + update_interval_ / 16, longest_update_interval);
}

}  // namespace afresh
