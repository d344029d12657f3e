@0xd8f53f67643e1916;
# What an orchestrator keeps in RocksDB. orchestrator/store/store.cpp lists the keys.
#
# Compatibility: fields are only ever added. Anything else raises `storeVersion` and needs a
# migration.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("afresh::schema");
using P = import "plain.capnp";
using W = import "work.capnp";

const storeVersion :UInt16 = 1;

struct SpecRecord {
  # Written at the start, and again when `resume` brings new settings.
  run @0 :Text $P.as("RunId");
  token @1 :UInt64;
  started @2 :Int64 $P.as("Time");
  spec @3 :W.RunSpec;
}

struct GateCheck {
  command @0 :Text;
  state @1 :W.CheckState;
  flaky @2 :Bool;  # It has both passed and failed on one commit.
  failure @3 :Text;  # While it is a goal: how it fails on the branch.
  redFrom @4 :UInt32;  # It verifies the landings after this one...
  greenFrom @5 :UInt32;  # ...up to and with this one.
}

struct BatchEntry {
  task @0 :UInt32;
  commit @1 :Text $P.as("CommitId");  # On top of the entry before; the first, of the branch.
  recheck @2 :Bool;  # Its files changed since its own checks ran.
}

enum BatchPhase {
  gating @0;
  bisecting @1;
  landing @2;  # The intent: stored before the branch moves, so that recovery can finish the move.
}

struct BatchRecord {
  # The tasks that the merge queue is trying to land. With no entries, it is idle.
  run @0 :Text $P.as("RunId");
  entries @1 :List(BatchEntry);
  phase @2 :BatchPhase;
  green @3 :UInt32;  # Bisecting: so many entries pass...
  red @4 :UInt32;  # ...and so many fail...
  failed @5 :List(W.Command);  # ...one of these.
  suspects @6 :List(UInt32);  # Empty, or the task that the last bisection pointed at.
  results @7 :List(W.CheckResult);  # Landing: the gate's on the last entry, one for each check.
}

struct SchedulerState {
  wanted @0 :Bool;  # Something happened that it has not been shown.
  turn @1 :UInt32;
  idleTurns @2 :UInt32;  # Turns on an empty graph since work last landed.
  followUps @3 :UInt32;  # Turns in a row that only answered the turn before.
  notes @4 :Text;
  results @5 :List(Text);  # Of its last actions.
  recent @6 :List(UInt32);  # The tasks that ended last, oldest first.
}

struct Halt {
  # The state that a run takes when its last lease has ended.
  state @0 :W.RunState;
  cause @1 :W.StopCause;
  reason @2 :Text;
}

struct RunRecord {
  run @0 :Text $P.as("RunId");
  state @1 :W.RunState;
  halt @2 :Halt $P.optional;  # Set from the decision to stop until `resume`.
  begun @3 :Bool;
  head @4 :Text $P.as("CommitId");
  landings @5 :UInt32;
  checks @6 :List(GateCheck);
  gateRuns @7 :UInt32;
  spent @8 :W.Spend;
  elapsed @9 :Int64 $P.as("Duration");  # Time spent running.
  rested @10 :Int64 $P.as("Time");  # When it last stopped running.
  scheduler @11 :SchedulerState;
}

struct RecipeRecord {
  # What to do, kept once for all the tasks that do it.
  run @0 :Text $P.as("RunId");
  number @1 :UInt32;
  brief @2 :Text;
  check @3 :Text;
  exec @4 :Text;
  research @5 :Bool;
  after @6 :List(UInt32);  # Task numbers.
  globs @7 :List(Text);  # Set until the matching files have become tasks.
}

struct TaskRecord {
  run @0 :Text $P.as("RunId");
  number @1 :UInt32;  # Counted from 0, in the order of creation.
  id @2 :Text $P.as("TaskId");
  title @3 :Text;
  recipe @4 :UInt32;
  file @5 :Data;
  state @6 :W.TaskState;
  step @7 :W.Step;

  base @8 :Text $P.as("CommitId");  # Empty until it starts.
  commit @9 :Text $P.as("CommitId");
  hasWork @10 :Bool;  # `commit` differs from `base`.
  notes @11 :Text;
  summary @12 :Text;
  failure @13 :Text;
  claimed @14 :Bool;
  extraChecks @15 :List(W.Command);  # Owed since the merge queue sent it back.

  iterations @16 :UInt32;
  forgiven @17 :UInt32;  # Iterations that do not count towards the limit.
  progressed @18 :Bool;  # The last iteration changed the tree.
  stalls @19 :UInt32;
  failurePrint @20 :UInt64;  # Tells one failure from the same one again.
  losses @21 :UInt32;  # Workers lost since it last reported.
  retries @22 :UInt32;
  doubted @23 :Text $P.as("WorkerId");  # Its step failed here, and awaits a second opinion.

  baselineKnown @24 :Bool;
  failedAtStart @25 :Bool;
  landed @26 :Text $P.as("CommitId");
  landing @27 :UInt32;  # The first of the run's landings that held its work, from 1.
  endedTurn @28 :UInt32;  # The scheduler's turn when it ended.
  agentWorked @29 :Bool;  # Its work is more than a codemod's, so it cannot just be made again.
}

enum LeaseKind {
  task @0;
  gate @1;
  scheduler @2;
}

struct LeaseRecord {
  # Removed when the lease ends in order. A lost one stays, since its worker may yet report.
  number @0 :UInt64 $P.as("LeaseNumber");
  run @1 :Text $P.as("RunId");
  kind @2 :LeaseKind;
  task @3 :UInt32;
  worker @4 :Text $P.as("WorkerId");
  incarnation @5 :UInt64;
  sequence @6 :UInt32;  # Of the last report.
  allowance @7 :W.Allowance;
  spent @8 :W.Spend;
  closing @9 :Bool;  # It ends at its next result.
  lost @10 :Bool;
  aside @11 :Text $P.as("CommitId");  # What it reported after it was lost.
}

struct LeaseCounter {
  last @0 :UInt64 $P.as("LeaseNumber");
}

struct Record $P.root {
  union {
    spec @0 :SpecRecord;
    run @1 :RunRecord;
    recipe @2 :RecipeRecord;
    task @3 :TaskRecord;
    lease @4 :LeaseRecord;
    counter @5 :LeaseCounter;
    batch @6 :BatchRecord;
  }
}
