#include "orchestrator/core/run.h"

#include <utility>

#include "common/agents/agent_traits.h"
#include "common/spend.h"

namespace afresh {

Run::Run(SpecRecord stored_spec) : spec_(std::move(stored_spec)), batch_{.run = spec_.run} {}

RunSpec& Run::edit_spec() {
  spec_changed_ = true;
  return spec_.spec;
}

BatchRecord& Run::edit_batch() {
  batch_changed_ = true;
  return batch_;
}

bool Run::has_agent() const {
  return afresh::has_agent(spec().settings);
}

bool Run::active() const {
  return record.state == RunState::running && !record.halt;
}

Allowance Run::available() const {
  return Allowance{limits().max_tokens, limits().max_micro_usd} - amount(record.spent) -
         leases.held();
}

void Run::log(LogKind kind, std::string text, const TaskId& task) {
  log_.push_back({.kind = kind, .task = task, .text = std::move(text)});
}

void Run::log_about(const TaskRecord& task, LogKind kind, std::string_view text) {
  log(kind, (task.file.empty() ? "" : task.title + ": ").append(text), task.id);
}

void Run::send(const WorkerId& worker, Reply message) {
  effects_.emplace_back(SendToWorker{worker, std::move(message)});
}

void Run::start_git_job(decltype(GitJob::work) work) {
  ++transient.git_jobs;
  effects_.emplace_back(GitJob{id(), spec().repository, std::move(work)});
}

void Run::stop_lease(LeaseNumber number) {
  auto lease = leases[number];
  lease.closing = true;
  leases.put(lease);
  send(lease.worker, StopLease{number});
}

void Run::stop_leases(const std::function<bool(const LeaseRecord&)>& filter) {
  std::vector<LeaseNumber> chosen;
  for (const auto& [number, lease] : leases.all()) {
    if (!lease.lost && filter(lease)) chosen.push_back(number);
  }
  for (const auto number : chosen) stop_lease(number);
}

void Run::halt(Halt why) {
  if (record.halt && why.state != RunState::cancelled) return;
  record.halt = std::move(why);
  stop_leases([](const LeaseRecord&) { return true; });
}

void Run::restore(const RunRecord& stored) {
  record = stored_record_ = stored;
}

void Run::restore(BatchRecord stored) {
  batch_ = std::move(stored);
}

void Run::finish_restore() {
  marker_.restore(record, tasks, leases);
  tasks.finish_restore();
}

void Run::take_changes(Time now, Outcome& outcome) {
  const auto others_records = outcome.records.size();
  const auto others_leases = outcome.ended_leases.size();
  if (std::exchange(spec_changed_, false)) outcome.records.emplace_back(spec_);
  if (std::exchange(batch_changed_, false)) outcome.records.emplace_back(batch_);
  if (record != stored_record_) {
    stored_record_ = record;
    outcome.records.emplace_back(record);
  }
  tasks.take_changes(outcome);
  tests.take_changes(id(), outcome.records);
  leases.take_changes(id(), outcome);
  for (auto& mark : marker_.take(std::span(outcome.records).subspan(others_records),
                                 std::span(outcome.ended_leases).subspan(others_leases), tasks)) {
    log_.push_back(std::move(mark));
  }
  for (auto& entry : std::exchange(log_, {})) {
    entry.time = now;
    outcome.log.push_back({id(), std::move(entry)});
  }
  for (auto& effect : std::exchange(effects_, {})) outcome.effects.push_back(std::move(effect));
}

}  // namespace afresh
