@0xdd68b178cb35f681;
# The protocol between an orchestrator (ZeroMQ ROUTER) and its workers and clients (DEALER).
#
# Each ZeroMQ message is one frame holding one flat Cap'n Proto message: a RequestFrame towards the
# orchestrator, a ReplyFrame from it. A peer resends a request, under the same id, until it is
# answered, so every request is safe to repeat. Any request may be answered with a Refusal.
#
# Compatibility: fields and union members are only ever added. Anything else raises `version`.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("afresh::schema");
using P = import "plain.capnp";
using A = import "ask.capnp";
using G = import "gate.capnp";
using M = import "models.capnp";
using T = import "transfer.capnp";
using V = import "steering.capnp";
using E = import "watch.capnp";
using W = import "work.capnp";

const wireVersion :UInt16 = 1;
const wireEdition :UInt16 = 3;  # Rises when orders gain something that a worker may not ignore.

struct Done {
  # The reply to a request that has nothing to say.
}

enum RefusalCause {
  invalid @0;  # The request makes no sense as it stands; `message` says what to change.
  version @1;
  unauthorized @2;  # The key is unknown, revoked or of another role.
  malformed @3;
  notYourLease @4;
  lostTransfer @5;  # The orchestrator no longer has the pack: start it again from offset 0.
  fault @6;  # The orchestrator's disk, store or git failed.
}

struct Refusal {
  cause @0 :RefusalCause;
  message @1 :Text;
}

# ---- Workers ----

struct Heartbeat {
  # A worker's whole state, sent when it starts and then as often as Welcome asks, whatever its
  # tasks are doing. The first one joins the pool. The orchestrator repeats the Grant of any lease
  # missing from `leases`, and sends StopLease for any that the worker should no longer hold.
  worker @0 :Text $P.as("WorkerName");  # Stable across restarts.
  incarnation @1 :UInt64;  # New at each start: the leases of earlier ones are lost at once.
  slots @2 :UInt32;
  labels @3 :List(Text);
  leases @4 :List(UInt64) $P.as("LeaseNumber");
  draining @5 :Bool;  # Wants no more work. With no leases, it leaves the pool.
  edition @6 :UInt16;  # Its `wireEdition`. It gets no work that needs a later one.
}

struct Welcome {
  interval @0 :Int64 $P.as("Duration");  # Until the next Heartbeat.
}

struct Grant {
  # Sent unasked. The worker answers with Reports until an Ack says that the lease has ended.
  lease @0 :UInt64 $P.as("LeaseNumber");
  run @1 :Text $P.as("RunId");
  runToken @2 :UInt64;  # Tells this run from an earlier one of the same name.
  repository @3 :Text $P.as("RepositoryId");
  settings @4 :W.Settings;
  needs @5 :List(Text);  # Commands whose programs must be installed before any work starts.
  order @6 :W.Order;
  holds @7 :List(M.Hold);
}

struct StopLease {
  # Sent unasked. The worker ends its commands, ships what it has, and reports.
  lease @0 :UInt64 $P.as("LeaseNumber");
}

struct Report {
  # Answered with Ack once it is durable. A lease has one Report in flight at a time.
  worker @0 :Text $P.as("WorkerName");
  lease @1 :UInt64 $P.as("LeaseNumber");
  sequence @2 :UInt32;  # Rises from 1 within the lease; a repeat changes nothing.
  spent @3 :M.Spend;  # In all, under this lease.
  result @4 :W.Result;
}

struct Ack {
  held @0 :Bool;  # False: the lease has ended, and nothing more may be spent under it.
  allowance @1 :M.Allowance;  # In all, under this lease.
  next @2 :W.TaskOrder $P.optional;  # The step to take now, while a task's lease is held.
  holds @3 :List(M.Hold);
}

struct Progress {
  # Transcript lines. Sent with id 0 and never answered; a crash may lose the last few.
  worker @0 :Text $P.as("WorkerName");
  lease @1 :UInt64 $P.as("LeaseNumber");
  kind @2 :W.LogKind;
  text @3 :Text;
}

# ---- Clients ----

struct StartRun {
  # Sent after the base commit. Answered with RunName once the run is durable.
  token @0 :UInt64;  # Random; a repeat starts no second run.
  name @1 :Text $P.as("RunId");  # Empty: the first free rN with N at least `firstNumber`.
  firstNumber @2 :UInt32;
  spec @3 :W.RunSpec;
}

struct FindRun {
  # Answered with RunName: the repository's latest run.
  repository @0 :Text $P.as("RepositoryId");
}

struct RunName {
  run @0 :Text $P.as("RunId");
}

struct StopRun {
  # Answered with Done at once. The run comes to rest when its workers have shipped their work.
  run @0 :Text $P.as("RunId");
  cancel @1 :Bool;  # Otherwise it is paused.
}

struct Retry {
  # Empty texts leave the recipe as it is.
  prompt @0 :Text;
  exec @1 :Text;
  taskCheck @2 :Text;
  pilot @3 :UInt32;
}

struct ResumeRun {
  # Answered with Done.
  run @0 :Text $P.as("RunId");
  settings @1 :W.Settings;  # Replaces the run's.
  retry @2 :Retry $P.optional;  # Gives all that did not land a new start.
}

struct UpdateRun {
  # Sent after the commit. Adds a task that merges it into the branch, and lets a run that is at
  # rest go on until that has landed. Answered with Done.
  run @0 :Text $P.as("RunId");
  commit @1 :Text $P.as("CommitId");
  name @2 :Text;  # What the user calls it.
  settings @3 :W.Settings;  # Replaces the run's.
}

struct SetPrompt {
  # A loop's next iteration reads this. Answered with Done.
  run @0 :Text $P.as("RunId");
  prompt @1 :Text;
}

struct Steer {
  # A person's advice, for the scheduler or else for every task. Answered with Done.
  run @0 :Text $P.as("RunId");
  text @1 :Text;
}

struct GetStatus {
  # Answered with RunStatus.
  run @0 :Text $P.as("RunId");
  firstTask @1 :UInt32;
  taskLimit @2 :UInt32;  # The orchestrator may send fewer.
  overview @3 :Bool;
  numbers @4 :List(UInt32);  # If any: the tasks at these places, and not those from `firstTask`.
  abridge @5 :Bool;  # Asks for all tasks but those that a summary only counts, if they fit one page.
}

struct LeftOut {
  # Tasks of which there is nothing special to say. The first of each kind are listed all the same.
  landed @0 :UInt32;
  unverified @1 :UInt32;  # Of those that landed.
  changedNothing @2 :UInt32;
  notStarted @3 :UInt32;
}

struct PlannedWork {
  # What a task of a preview or of an unapproved plan would be told.
  brief @0 :Text;
  after @1 :List(Text) $P.as("TaskId");
  check @2 :Text;
  exec @3 :Text;
  files @4 :List(Data);
  isGroup @5 :Bool;
}

struct TaskView {
  id @0 :Text $P.as("TaskId");
  title @1 :Text;
  state @2 :W.TaskState;
  research @3 :Bool;
  verified @4 :Bool;  # A check failed without this work and passed with it.
  iterations @5 :UInt32;
  summary @6 :Text;
  notes @7 :Text;
  failure @8 :Text;
  landed @9 :Text $P.as("CommitId");  # Its latest commit on the branch.
  unlanded @10 :Text $P.as("CommitId");  # Work that is not on the branch.
  cause @11 :Text;  # Its failure in one line, the same for tasks that fail alike.
  group @12 :Text $P.as("TaskId");
  answer @13 :Text;
  planned @14 :PlannedWork $P.optional;
  question @15 :A.Question;
  after @16 :List(Text) $P.as("TaskId");  # The last 100 that it waits for.
  parent @17 :Text $P.as("TaskId");  # The task that split into it.
  awaitsReview @18 :Bool;  # A person's.
  spent @19 :M.Spend;  # These two since its last retry.
  busy @20 :Int64 $P.as("Duration");
  brief @21 :Text;  # Only for a task that was asked for alone, by its number.
  revertedBy @22 :Text $P.as("TaskId");
}

struct KeptAside {
  # A commit that arrived under a lease that had been given to another worker.
  lease @0 :UInt64 $P.as("LeaseNumber");
  task @1 :Text $P.as("TaskId");
  commit @2 :Text $P.as("CommitId");
}

struct RunStatus {
  run @0 :Text $P.as("RunId");
  spec @1 :W.RunSpec;
  state @2 :W.RunState;
  cause @3 :W.StopCause;
  reason @4 :Text;  # Why it is in that state; for a run that is done, the scheduler's summary.
  begun @5 :Bool;  # Its checks have been run on the base.
  head @6 :Text $P.as("CommitId");
  gateRuns @7 :UInt32;
  spent @8 :M.Spend;
  elapsed @9 :Int64 $P.as("Duration");
  checks @10 :List(G.CheckView);
  taskCount @11 :UInt32;
  tasks @12 :List(TaskView);
  aside @13 :List(KeptAside);
  tests @14 :G.TestsView;
  holds @15 :List(M.Hold);
  answered @16 :Text $P.as("TaskId");  # In `ask`: the task whose answer is the whole.
  overview @17 :E.Overview $P.optional;
  leftOut @18 :LeftOut $P.optional;  # Set if `tasks` is abridged.
}

struct ReadLog {
  # Answered with LogPage.
  run @0 :Text $P.as("RunId");
  from @1 :UInt64;  # A LogPage's `next`; 0 for the start, and past the end for only what is new.
  transcripts @2 :Bool;  # Otherwise only events and warnings.
  wait @3 :Bool;  # Hold the answer for a moment while the run goes on and there is nothing new.
  details @4 :Bool;  # With `transcripts`: entries of the kind `detail` too.
  marks @5 :Bool;  # Entries of the kind `mark` too.
  task @6 :Text $P.as("TaskId");  # Only this task's.
}

struct LogPage {
  entries @0 :List(W.LogEntry);
  next @1 :UInt64;
  more @2 :Bool;  # Entries past `next` exist already.
  state @3 :W.RunState;
  begun @4 :Bool;
  head @5 :Text $P.as("CommitId");
}

struct ListWorkers {
  # Answered with Workers.
}

struct WorkerView {
  id @0 :Text $P.as("WorkerId");
  slots @1 :UInt32;
  busy @2 :UInt32;
  labels @3 :List(Text);
  draining @4 :Bool;
  silence @5 :Int64 $P.as("Duration");  # Since its last heartbeat.
  setAside @6 :List(Text);  # "RUN: why", for each run that it is kept from.
}

struct Workers {
  workers @0 :List(WorkerView);
  edition @1 :UInt16;  # The orchestrator's `wireEdition`.
}

# ---- The state folder's owner, over its private socket only ----

struct Backup {
  # Answered with Done when `folder`, which must not exist, is a whole state folder.
  folder @0 :Data;
}

struct Collect {
  # Removes the runs that have been at rest for this long. Answered with Collected.
  olderThan @0 :Int64 $P.as("Duration");
  dryRun @1 :Bool;
}

struct Collected {
  runs @0 :List(Text) $P.as("RunId");
}

# ---- Frames ----

struct Request {
  union {
    heartbeat @0 :Heartbeat;
    report @1 :Report;
    progress @2 :Progress;
    listTips @3 :T.ListTips;
    putPack @4 :T.PutPack;
    getPack @5 :T.GetPack;
    startRun @6 :StartRun;
    findRun @7 :FindRun;
    stopRun @8 :StopRun;
    resumeRun @9 :ResumeRun;
    getStatus @10 :GetStatus;
    readLog @11 :ReadLog;
    listWorkers @12 :ListWorkers;
    backup @13 :Backup;
    collect @14 :Collect;
    updateRun @15 :UpdateRun;
    setPrompt @16 :SetPrompt;
    steer @17 :Steer;
    intervene @18 :V.Intervene;
    listRuns @19 :E.ListRuns;
    getDiff @20 :E.GetDiff;
  }
}

struct Reply {
  union {
    done @0 :Done;
    refusal @1 :Refusal;
    welcome @2 :Welcome;
    grant @3 :Grant;
    stopLease @4 :StopLease;
    ack @5 :Ack;
    tips @6 :T.Tips;
    chunk @7 :T.Chunk;
    runName @8 :RunName;
    runStatus @9 :RunStatus;
    logPage @10 :LogPage;
    workers @11 :Workers;
    collected @12 :Collected;
    nudgeLease @13 :V.NudgeLease;
    heeded @14 :V.Heeded;
    runs @15 :E.Runs;
    diff @16 :E.Diff;
  }
}

struct Preamble $P.root {
  # How both frames begin, in every version, so that a mismatch can be named.
  version @0 :UInt16;
  id @1 :UInt64;
}

struct RequestFrame $P.root {
  version @0 :UInt16;
  id @1 :UInt64;  # Random. 0: no reply is wanted.
  request @2 :Request;
}

struct ReplyFrame $P.root {
  version @0 :UInt16;
  id @1 :UInt64;  # The request's. 0: sent unasked, or refusing a frame that could not be read.
  reply @2 :Reply;
}
