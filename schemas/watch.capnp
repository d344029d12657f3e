@0xe3a95c0d7b1f4826;
# What those who watch a run ask for: the terminal, the dashboard and the report.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("afresh::schema");
using P = import "plain.capnp";
using M = import "models.capnp";
using Q = import "queue.capnp";
using W = import "work.capnp";

struct TaskCounts {
  waiting @0 :UInt32;
  ready @1 :UInt32;
  running @2 :UInt32;
  queued @3 :UInt32;
  done @4 :UInt32;
  failed @5 :UInt32;
  blocked @6 :UInt32;
  dropped @7 :UInt32;
  skipped @8 :UInt32;
  reviewing @9 :UInt32;  # Of those queued: they wait for a person's review.
}

struct LeaseView {
  lease @0 :UInt64 $P.as("LeaseNumber");
  kind @1 :W.LeaseKind;
  worker @2 :Text $P.as("WorkerId");
  task @3 :Text $P.as("TaskId");  # These four are for the kind `task`.
  title @4 :Text;
  step @5 :W.Step;
  iteration @6 :UInt32;
  busy @7 :Int64 $P.as("Duration");  # At this task since its last retry, or with this lease.
  spent @8 :M.Spend;
}

struct QueueView {
  phase @0 :Q.BatchPhase;
  size @1 :UInt32;  # Tasks in the batch that is being tried. 0: the queue is idle.
  tasks @2 :List(Text) $P.as("TaskId");  # The first of them.
  green @3 :UInt32;  # Bisecting: so many pass...
  red @4 :UInt32;  # ...and so many fail.
  culprits @5 :UInt32;  # So far in the run.
}

enum NeedKind {
  answer @0;  # A task is blocked.
  review @1;
  plan @2;
}

struct Need {
  # Something that only a person can do.
  kind @0 :NeedKind;
  task @1 :Text $P.as("TaskId");
  title @2 :Text;
  text @3 :Text;  # The task's question, or its summary.
}

struct Overview {
  # A run at a glance. Its size does not grow with the number of tasks.
  counts @0 :TaskCounts;
  leases @1 :List(LeaseView);  # Oldest first.
  queue @2 :QueueView;
  needs @3 :List(Need);  # The first 100 of each kind.
  timeLeft @4 :Int64 $P.as("Duration");  # For the tasks that exist. 0: too early to tell.
  started @5 :Int64 $P.as("Time");
  stopping @6 :Bool;  # It is running only until its workers have shipped their work.
}

struct ListRuns {
  # Answered with Runs.
  repository @0 :Text $P.as("RepositoryId");  # Empty: those of all.
}

struct RunSummary {
  run @0 :Text $P.as("RunId");
  kind @1 :W.RunKind;
  state @2 :W.RunState;
  title @3 :Text;  # The start of its goal, prompt, codemod or plan.
  branch @4 :Text;
  started @5 :Int64 $P.as("Time");
  elapsed @6 :Int64 $P.as("Duration");
  counts @7 :TaskCounts;
  spent @8 :M.Spend;
  needsPerson @9 :Bool;
}

struct Runs {
  runs @0 :List(RunSummary);  # The latest 10,000, oldest first.
}

struct GetDiff {
  # Answered with Diff: the run's whole change, or a task's work, landed or not.
  run @0 :Text $P.as("RunId");
  task @1 :Data;  # Its id or its file.
  from @2 :Text $P.as("CommitId");  # Given both, what lies between these instead.
  to @3 :Text $P.as("CommitId");
  offset @4 :UInt64;  # Into the patch.
  maxBytes @5 :UInt32;  # Of the patch. The orchestrator may send fewer.
}

struct FileChange {
  path @0 :Data;
  added @1 :UInt32;
  removed @2 :UInt32;
  binary @3 :Bool;
}

struct Diff {
  from @0 :Text $P.as("CommitId");  # Both empty for a task that has changed nothing.
  to @1 :Text $P.as("CommitId");
  fileCount @2 :UInt32;  # These four come only at offset 0.
  added @3 :UInt64;
  removed @4 :UInt64;
  files @5 :List(FileChange);  # As many as fit.
  patch @6 :Data;  # As `git diff --binary` writes it.
  more @7 :Bool;
}
