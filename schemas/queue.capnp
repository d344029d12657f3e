@0xaa471f6e0b3cf5f6;
# What the merge queue and the ratchet store.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("afresh::schema");
using P = import "plain.capnp";
using G = import "gate.capnp";

struct GateCheck {
  command @0 :Text;
  state @1 :G.CheckState;
  flaky @2 :Bool;  # It has both passed and failed on one commit.
  failure @3 :Text;  # While it is a goal: how it fails on the branch.
  redFrom @4 :UInt32;  # It verifies the landings after this one...
  greenFrom @5 :UInt32;  # ...up to and with this one.
  junit @6 :List(Text);  # GateRules.junit, when it was last run on the branch.
  matched @7 :List(Text);  # Those of them that it has written a report for.
  doubted @8 :Bool;  # It is red, and is to be run on the branch again.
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

struct FailedTests {
  check @0 :UInt32;
  ids @1 :List(Text);
}

struct BatchRecord {
  # The tasks that the merge queue is trying to land. With no entries, it is idle.
  run @0 :Text $P.as("RunId");
  entries @1 :List(BatchEntry);
  phase @2 :BatchPhase;
  green @3 :UInt32;  # Bisecting: so many entries pass...
  red @4 :UInt32;  # ...and so many fail...
  failed @5 :List(G.Command);  # ...one of these.
  suspects @6 :List(UInt32);  # Empty, or the task that the last bisection pointed at.
  results @7 :List(G.CheckResult);  # The gate's on the entry that is to land, one for each check.
  failedTests @8 :List(FailedTests);  # Of those `failed` that failed by nothing else.
  planned @9 :List(UInt32);  # Bisecting: the lengths of this round that no worker has yet.
  vouched @10 :Bool;  # Bisecting: `green` passed the whole gate, with `results`.
  probation @11 :List(UInt32);  # Culprits that are gated alone when they come back.
  culprits @12 :UInt32;  # So far in the run...
  sinceCulprit @13 :UInt32;  # ...and the tasks that have landed, halved at each culprit.
}

struct TrialRole {
  ofGate @0 :Bool;  # Otherwise it is a task's own check.
  check @1 :UInt32;  # Its place in the gate.
  required @2 :Bool;  # It must pass as a whole.
}

struct Probe {
  # What one gate lease was sent to try.
  order @0 :G.GateOrder;  # Less GateCommand.known.
  length @1 :UInt32;  # So many of the batch's entries. 0: the branch itself.
  lastWord @2 :Bool;  # Nothing further is coming that could mend a goal.
  roles @3 :List(TrialRole);  # One for each command.
}

struct TestEntry {
  id @0 :Text;  # Empty for a free place.
  check @1 :UInt32;
  outcome @2 :G.TestOutcome;  # On the branch. Never `flaky`.
  flaky @3 :Bool;
  mendedBy @4 :UInt32;  # The landing that turned it green.
}

struct TestsRecord {
  # One page of the ratchet's tests.
  run @0 :Text $P.as("RunId");
  number @1 :UInt32;
  entries @2 :List(TestEntry);
}
