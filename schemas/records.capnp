@0xd8f53f67643e1916;
# What an orchestrator keeps in RocksDB. orchestrator/store/store.cpp lists the keys.
#
# Compatibility: fields are only ever added. Anything else raises `storeVersion` and needs a
# migration.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("afresh::schema");
using P = import "plain.capnp";
using G = import "gate.capnp";
using M = import "models.capnp";
using Q = import "queue.capnp";
using S = import "sources.capnp";
using V = import "steering.capnp";
using W = import "work.capnp";

const storeVersion :UInt16 = 1;

struct SpecRecord {
  # Written at the start, and again when `resume` brings new settings.
  run @0 :Text $P.as("RunId");
  token @1 :UInt64;
  started @2 :Int64 $P.as("Time");
  spec @3 :W.RunSpec;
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

struct Effort {
  # What some tasks have taken.
  tasks @0 :UInt32;
  spent @1 :M.Spend;
  time @2 :Int64 $P.as("Duration");  # In a slot.
}

struct HoldRecord {
  model @0 :Text;
  until @1 :Int64 $P.as("Time");
  why @2 :Text;
}

struct RunRecord {
  run @0 :Text $P.as("RunId");
  state @1 :W.RunState;
  halt @2 :Halt $P.optional;  # Set from the decision to stop until `resume`.
  begun @3 :Bool;
  head @4 :Text $P.as("CommitId");
  landings @5 :UInt32;
  checks @6 :List(Q.GateCheck);
  gateRuns @7 :UInt32;
  spent @8 :M.Spend;
  elapsed @9 :Int64 $P.as("Duration");  # Time spent running.
  rested @10 :Int64 $P.as("Time");  # When it last stopped running.
  scheduler @11 :SchedulerState;
  pilot @12 :List(UInt32);  # The sample, until the run has paused after it.
  opening @13 :List(UInt32);  # The first tasks of a source to start, since the last retry.
  holds @14 :List(HoldRecord);
  restAfterUpdate @15 :Halt $P.optional;  # It was at rest, and runs only to land an update.
  ended @16 :Effort;
  gateTime @17 :Int64 $P.as("Duration");  # Of the longest gate run.
  edition @18 :UInt16;  # The least that its workers must have.
  advice @19 :List(Text);  # From `afresh steer`, oldest first.
  plan @20 :V.PlanApproval;
  judged @21 :Text $P.as("CommitId");  # The head that --judge last accepted.
  rulings @22 :UInt32;  # Times in a row that it has said no.
  interventions @23 :List(V.Intervention);
}

struct Listing {
  # How far a recipe's source has been made into tasks.
  open @0 :Bool;  # It is yet to be listed, or may be listed again.
  commit @1 :Text $P.as("CommitId");  # Of the last listing.
  output @2 :Text $P.as("CommitId");  # The parcel of a command that has run and is yet to be read.
  wave @3 :UInt32;
  firstTask @4 :UInt32;  # The last wave's tasks are those from here...
  endTask @5 :UInt32;  # ...up to here.
  fewestErrors @6 :UInt32;
  stalls @7 :UInt32;  # Waves in a row that did not improve.
  failure @8 :Text;  # Why the waves ended before the command passed.
  skipped @9 :UInt32;  # Of a plan: flawed items that the run has warned of.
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
  globs @7 :List(Text);  # Set while the listing is open.
  source @8 :S.Source;
  listing @9 :Listing;
  group @10 :Text $P.as("TaskId");  # Its tasks land on this task's commit.
  parent @11 :Text $P.as("TaskId");  # The task that split into it.
  merges @12 :List(UInt32);  # In `ask`: the tasks whose answers its brief holds.
  judges @13 :Bool;  # Its one task is a ruling of --judge.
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
  extraChecks @15 :List(G.Command);  # Owed since the merge queue sent it back.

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

  moreFiles @30 :List(Data);
  errors @31 :Text;  # What the listing's command said of its files.
  planKey @32 :Text;  # The plan's item that its commit ticks.
  isGroup @33 :Bool;  # Its work is that of the group's tasks, and then its own.
  toMerge @34 :Text $P.as("CommitId");  # It goes on from the tip with this merged in.
  upstream @35 :Text $P.as("CommitId");  # It lands as a merge of this commit.
  answer @36 :Text;
  held @37 :Bool;  # It waits for a person: outside a pilot's sample, in a preview or an unapproved plan.
  setbacks @38 :UInt32;  # Iterations of an agent that got nowhere, or whose claim was refuted.
  descendants @39 :UInt32;
  effort @40 :Effort;  # Since the last retry. It has one task once RunRecord.ended counts it.
  hindsight @41 :W.Hindsight;

  nudges @42 :List(V.Nudge);  # Those that no iteration has seen.
  lastNudge @43 :UInt32;
  advice @44 :List(Text);  # What a person has told this task, oldest first.
  reviewed @45 :Text $P.as("CommitId");  # The last commit that the reviewing agent accepted...
  approved @46 :Text $P.as("CommitId");  # ...and that a person did.
  reverts @47 :Text $P.as("TaskId");  # It undoes what this task landed.
  revertedBy @48 :Text $P.as("TaskId");
}

struct LeaseRecord {
  # Removed when the lease ends in order. A lost one stays, since its worker may yet report.
  number @0 :UInt64 $P.as("LeaseNumber");
  run @1 :Text $P.as("RunId");
  kind @2 :W.LeaseKind;
  task @3 :UInt32;  # For a listing, the recipe.
  worker @4 :Text $P.as("WorkerId");
  incarnation @5 :UInt64;
  sequence @6 :UInt32;  # Of the last report.
  allowance @7 :M.Allowance;
  spent @8 :M.Spend;
  closing @9 :Bool;  # It ends at its next result.
  lost @10 :Bool;
  aside @11 :Text $P.as("CommitId");  # What it reported after it was lost.
  probe @12 :Q.Probe;
  granted @13 :Int64 $P.as("Duration");  # Or last reported on, by RunRecord.elapsed.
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
    batch @6 :Q.BatchRecord;
    tests @7 :Q.TestsRecord;
  }
}
