#include "orchestrator/core/core.h"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "common/edition.h"
#include "common/overloaded.h"
#include "orchestrator/core/activity.h"
#include "orchestrator/core/caps.h"
#include "orchestrator/core/course.h"
#include "orchestrator/core/gates.h"
#include "orchestrator/core/interventions.h"
#include "orchestrator/core/listings.h"
#include "orchestrator/core/mistake.h"
#include "orchestrator/core/placing.h"
#include "orchestrator/core/reports.h"
#include "orchestrator/core/steering.h"
#include "orchestrator/core/task_life.h"

namespace afresh {
namespace {

template <class Action>
Reply unless_mistaken(const Action& action) {
  try {
    return action();
  } catch (const Mistake& mistake) {
    return Refusal{RefusalCause::invalid, mistake.what()};
  }
}

}  // namespace

void Core::restore(Record record) {
  const auto run = [&](const RunId& id) -> Run& {
    if (!find(id)) throw std::runtime_error(fmt::format("run {} has lost its settings", id.text));
    return *runs_[id];
  };
  std::visit(Overloaded{
                 [&](SpecRecord& spec) { runs_[spec.run] = std::make_unique<Run>(spec); },
                 [&](RunRecord& stored) { run(stored.run).restore(stored); },
                 [&](BatchRecord& batch) { run(batch.run).restore(batch); },
                 [&](RecipeRecord& recipe) { run(recipe.run).tasks.restore(recipe); },
                 [&](TaskRecord& task) { run(task.run).tasks.restore(std::move(task)); },
                 [&](LeaseRecord& lease) { run(lease.run).leases.restore(lease); },
                 [&](TestsRecord& page) { run(page.run).tests.restore(std::move(page)); },
                 [&](LeaseCounter& counter) { counter_ = counter; },
             },
             record);
}

void Core::finish_restore(Time now) {
  last_tick_ = now;
  // Past any number given out since, should the store have come from a backup.
  counter_.last = std::max(counter_.last, static_cast<LeaseNumber>(now.time_since_epoch().count()));
  for (auto& [id, run] : runs_) {
    if (run->record.run != id) throw std::runtime_error(fmt::format("run {} is damaged", id.text));
    run->finish_restore();
    if (run->record.state == RunState::running) running_.insert(id);
    for (const auto& [number, lease] : run->leases.all()) {
      lease_runs_[number] = id;
      if (!lease.lost) pool_.assign(lease, now);
    }
  }
}

Outcome Core::handle(const Event& event, Time now) {
  now_ = now;
  const auto counter_before = counter_;
  std::visit([this](const auto& what) { on(what); }, event);
  for (const auto& id : touched_) {
    auto& run = *runs_[id];
    for (const auto number : std::exchange(run.transient.nudged, {})) send_nudges(run, number);
    course::advance(run, now);
    if (run.record.state == RunState::running) {
      running_.insert(id);
    } else {
      running_.erase(id);
    }
  }
  dispatch();
  for (const auto& id : std::exchange(touched_, {})) runs_[id]->take_changes(now, outcome_);
  if (counter_ != counter_before) outcome_.records.emplace_back(counter_);
  for (const auto& ended : outcome_.ended_leases) lease_runs_.erase(ended.number);
  return std::exchange(outcome_, {});
}

const Run* Core::find(const RunId& id) const {
  const auto found = runs_.find(id);
  return found == runs_.end() ? nullptr : found->second.get();
}

const LeaseRecord* Core::lease(LeaseNumber number) const {
  const auto found = lease_runs_.find(number);
  return found == lease_runs_.end() ? nullptr : &find(found->second)->leases[number];
}

void Core::on(const Tick& /*tick*/) {
  auto passed = now_ - std::exchange(last_tick_, now_);
  // This process was frozen or its clock has jumped, so the silence says nothing of the workers.
  if (passed < Duration::zero() || passed > 3 * pulse()) {
    pool_.give_all_more_time(now_);
    passed = pulse();
  }
  std::vector<Member> silent;
  for (const auto& [id, member] : pool_.members()) {
    if (now_ - member.heard > lease_timeout_) silent.push_back(member);
  }
  for (const auto& member : silent) lose_worker(member, true);
  for (const auto& id : running_) {
    auto& run = touch(id);
    run.transient.stacked_since_tick = false;
    if (activity::only_waits_for_person(run)) continue;
    caps::pass_time(run, passed);
    warn_if_unserved(run);
  }
}

void Core::on(const RunStarted& started) {
  if (running_.empty()) last_tick_ = now_;
  if (find(started.run)) on(ForgetRun{started.run});
  runs_[started.run] = course::start(started, now_);
  touch(started.run);
  outcome_.reply = RunName{started.run};
}

void Core::on(const StopRun& stop) {
  course::stop(touch(stop.run), stop.cancel, now_);
  outcome_.reply = Done{};
}

void Core::on(const ResumeRun& resume) {
  const auto refusal = course::resume(touch(resume.run), resume);
  outcome_.reply = refusal ? Reply{*refusal} : Reply{Done{}};
}

void Core::on(const UpdateRun& update) {
  const auto refusal = course::update(touch(update.run), update);
  outcome_.reply = refusal ? Reply{*refusal} : Reply{Done{}};
}

void Core::on(const SetPrompt& set) {
  course::set_prompt(touch(set.run), set.prompt);
  outcome_.reply = Done{};
}

void Core::on(const Steer& steer) {
  outcome_.reply = unless_mistaken([&] {
    steering::advise_run(touch(steer.run), steer.text);
    return Done{};
  });
}

void Core::on(const Intervene& intervene) {
  outcome_.reply =
      unless_mistaken([&] { return interventions::take(touch(intervene.run), intervene, now_); });
}

void Core::on(const ForgetRun& forget) {
  const auto* run = find(forget.run);
  if (!run || running_.contains(forget.run)) return;
  for (const auto& [number, lease] : run->leases.all()) lease_runs_.erase(number);
  runs_.erase(forget.run);
  outcome_.forgotten.push_back(forget.run);
}

void Core::on(const WorkerHeard& heard) {
  const auto& heartbeat = heard.heartbeat;
  outcome_.reply = Welcome{pulse()};
  if (const auto* known = pool_.find(heard.worker);
      known && known->incarnation != heartbeat.incarnation) {
    // It was still on its way when its process ended.
    if (known->replaced == heartbeat.incarnation) return;
    const auto replaced = known->incarnation;
    lose_worker(*known, true);
    pool_.note_replaced(heard.worker, replaced);
  }
  pool_.hear(heard.worker, heartbeat, now_);
  const auto& member = *pool_.find(heard.worker);
  if (heartbeat.draining && heartbeat.leases.empty()) {
    lose_worker(member, false);
    return;
  }

  // Grants, nudges and stops are not acknowledged, so they are repeated until they have told.
  const std::set held(heartbeat.leases.begin(), heartbeat.leases.end());
  for (const auto& [number, run] : member.leases) {
    if (held.contains(number)) {
      send_nudges(*find(run), number);
      continue;
    }
    outcome_.effects.emplace_back(
        SendToWorker{member.id, course::grant_for(*find(run), *lease(number), now_)});
  }
  for (const auto number : held) {
    if (member.leases.contains(number) && !lease(number)->closing) continue;
    outcome_.effects.emplace_back(SendToWorker{member.id, StopLease{number}});
  }
}

void Core::on(const WorkerReported& reported) {
  const auto* current = lease(reported.report.lease);
  if (!current) {
    outcome_.reply = Ack{};
    return;
  }
  if (current->worker != reported.worker) {
    outcome_.reply = Refusal{RefusalCause::not_your_lease, "that lease is another worker's"};
    return;
  }
  const auto before = *current;
  auto& run = touch(before.run);
  const auto* member = pool_.find(before.worker);
  outcome_.reply = reports::take(run, reported.report,
                                 {now_, member != nullptr && member->draining,
                                  placing::has_alternative(pool_, run, before.worker, now_),
                                  member != nullptr && member->edition >= oversight_edition});
  if (!before.lost && !run.leases.all().contains(before.number)) pool_.unassign(before);
}

void Core::on(const WorkersGone& /*gone*/) {
  while (!pool_.members().empty()) lose_worker(pool_.members().begin()->second, false);
}

void Core::on(const GitDone& done) {
  course::take_git_result(touch(done.run), done);
}

Run& Core::touch(const RunId& id) {
  auto& run = *runs_.at(id);
  touched_.insert(id);
  return run;
}

void Core::lose_worker(const Member& member, bool suspicious) {
  for (const auto& [number, run] : member.leases) reports::lose(touch(run), number, suspicious);
  pool_.remove(member.id);
}

void Core::warn_if_unserved(Run& run) {
  auto& ticks = run.transient.ticks_without_worker;
  ticks = placing::has_alternative(pool_, run, {}, now_) ? 0 : ticks + 1;
  // Not at the first: a worker that started with the run may be a moment behind it.
  if (ticks != 3) return;
  const auto& labels = run.spec().require;
  const bool outdated = std::ranges::any_of(pool_.members(), [&](const auto& entry) {
    return entry.second.edition < run.record.edition;
  });
  run.log(LogKind::warning,
          fmt::format("waiting for a worker{}{}{}; `afresh workers` lists the pool",
                      outdated ? " of this version of afresh, which the run's flags need" : "",
                      labels.empty() ? "" : " with the label ", fmt::join(labels, " and ")));
}

void Core::send_nudges(const Run& run, LeaseNumber number) {
  const auto& held = run.leases[number];
  if (held.kind != LeaseKind::task || held.closing) return;
  const auto& task = run.tasks[held.task];
  const auto* member = pool_.find(held.worker);
  const bool hears = member != nullptr && member->edition >= oversight_edition;
  if (hears && task.step == Step::work && !task.nudges.empty())
    outcome_.effects.emplace_back(SendToWorker{held.worker, NudgeLease{number, task.nudges}});
}

void Core::dispatch_without_slot(Run& run) {
  auto& warm = last_gated_[run.spec().repository];
  while (course::wants(run, LeaseKind::gate)) {
    const auto* member = gates::place(pool_, run, warm, now_);
    if (!member) break;
    warm = member->id;
    grant(run, LeaseKind::gate, *member);
  }
  if (course::wants(run, LeaseKind::scheduler)) {
    const auto* member = placing::without_slot(pool_, run, warm, now_);
    if (member) grant(run, LeaseKind::scheduler, *member);
  }
  if (course::wants(run, LeaseKind::list)) {
    const auto* member = placing::without_slot(pool_, run, warm, now_);
    if (member) grant(run, LeaseKind::list, *member, listings::wants_lease(run).value_or(0));
  }
}

void Core::dispatch() {
  std::vector<Run*> hungry;
  for (const auto& id : running_) {
    auto& run = *runs_[id];
    dispatch_without_slot(run);
    hungry.push_back(&run);
  }
  // Each free slot goes to the run that has the fewest, and then to the one that has waited
  // longest.
  while (!hungry.empty()) {
    const auto next = std::ranges::min_element(hungry, {}, [](const Run* run) {
      return std::pair(run->leases.open(LeaseKind::task), run->transient.last_task_lease);
    });
    auto& run = **next;
    const auto place =
        course::wants(run, LeaseKind::task) ? placing::next_task(pool_, run, now_) : std::nullopt;
    if (place) {
      grant(run, LeaseKind::task, *place->member, place->task);
    } else {
      hungry.erase(next);
    }
  }
}

void Core::grant(Run& run, LeaseKind kind, const Member& member, TaskNumber task) {
  touch(run.id());
  counter_.last = static_cast<LeaseNumber>(static_cast<std::uint64_t>(counter_.last) + 1);
  LeaseRecord lease{counter_.last, run.id(), kind, task, member.id, member.incarnation};
  lease.granted = run.record.elapsed;
  if (kind == LeaseKind::list) listings::open(run, task);
  if (kind == LeaseKind::gate) lease.probe = gates::open(run, pool_, now_);
  if (kind == LeaseKind::task) {
    task_life::start(run, task);
    if (member.edition < oversight_edition && run.tasks[task].step == Step::work)
      steering::move_to_brief(run.tasks.edit(task));
    run.transient.last_task_lease = lease.number;
  }
  run.leases.put(lease);
  lease_runs_[lease.number] = run.id();
  pool_.assign(lease, now_);
  run.send(lease.worker, course::grant_for(run, lease, now_));
  if (kind == LeaseKind::scheduler) run.record.scheduler.wanted = false;
}

}  // namespace afresh
