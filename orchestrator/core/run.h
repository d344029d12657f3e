#pragma once

#include <functional>
#include <map>
#include <string>

#include "orchestrator/core/ledger.h"
#include "orchestrator/core/marks.h"
#include "orchestrator/core/task_graph.h"
#include "orchestrator/core/test_ledger.h"

namespace afresh {

// Of a reason, a command or a person's words, in one line of the log.
constexpr std::size_t log_line_bytes = 200;

// How one worker has fared in one run.
struct Standing {
  bool proven{};  // A task has passed its checks there.
  unsigned strikes{};
  Time aside_until{};
  std::string aside_because{};
  unsigned gates{};  // Gate runs that it has finished, each of which left its clone warm.
};

// What a run keeps in memory only. After a restart it is worked out or learnt again.
struct Transient {
  std::size_t git_jobs{};
  bool queue_job{};  // A Stack or a MoveBranch is under way...
  bool side_job{};   // ...a SideStack...
  bool listing{};    // ...a ListItems...
  bool outlining{};  // ...a MakeOutline.
  bool git_failed{};
  bool stacked_since_tick{};
  Outlined outline{};
  std::optional<Allowance> short_of{};         // A request that the caps had no room for.
  std::map<LeaseNumber, Allowance> waiting{};  // Requests that wait for room in the caps.
  std::map<WorkerId, Standing> standings{};
  WorkerId doubted_measurer{};  // Its measurements of the branch await a second opinion.
  unsigned ticks_without_worker{};
  LeaseNumber last_task_lease{};
  std::vector<LeaseNumber> nudged{};  // By the event at hand.
};

// One run's state. The rules that change it are in the files beside this one.
class Run {
 public:
  explicit Run(SpecRecord stored_spec);

  RunRecord record;
  TaskGraph tasks;
  Ledger leases;
  TestLedger tests;
  Transient transient;

  [[nodiscard]] const RunId& id() const { return spec_.run; }
  [[nodiscard]] const SpecRecord& origin() const { return spec_; }
  [[nodiscard]] const RunSpec& spec() const { return spec_.spec; }
  [[nodiscard]] const Limits& limits() const { return spec().settings.limits; }
  RunSpec& edit_spec();

  [[nodiscard]] const BatchRecord& batch() const { return batch_; }
  BatchRecord& edit_batch();

  [[nodiscard]] bool has_agent() const;

  // Running, and not on its way to a stop.
  [[nodiscard]] bool active() const;

  // What the caps leave, less all that leases hold.
  [[nodiscard]] Allowance available() const;

  void log(LogKind kind, std::string text, const TaskId& task = {});
  // The text follows the name of the task's file, if it has one.
  void log_about(const TaskRecord& task, LogKind kind, std::string_view text);
  void send(const WorkerId& worker, Reply message);
  void start_git_job(decltype(GitJob::work) work);

  // Asks the lease's worker to ship what it has and give the lease back.
  void stop_lease(LeaseNumber number);
  // Does that for each open lease that passes the filter.
  void stop_leases(const std::function<bool(const LeaseRecord&)>& filter);

  // Stops every lease. The run takes the new state when the last has ended. The first reason to
  // halt stands, but for a cancel.
  void halt(Halt why);

  void restore(const RunRecord& stored);
  void restore(BatchRecord stored);
  void finish_restore();
  void take_changes(Time now, Outcome& outcome);

 private:
  SpecRecord spec_;
  BatchRecord batch_;
  RunRecord stored_record_;
  bool spec_changed_ = false;
  bool batch_changed_ = false;
  Marker marker_;
  std::vector<LogEntry> log_;
  std::vector<Effect> effects_;
};

}  // namespace afresh
