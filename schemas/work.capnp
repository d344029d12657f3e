@0x9d9d411de8745710;
# What both sides share: a run's settings, the orders that leases carry, and their results.

using Cxx = import "/capnp/c++.capnp";
$Cxx.namespace("afresh::schema");
using P = import "plain.capnp";

# ---- Budgets ----

struct Spend {
  inputTokens @0 :UInt64;
  outputTokens @1 :UInt64;
  microUsd @2 :UInt64;  # Zero when the model has no price.
}

struct Allowance {
  tokens @0 :UInt64;  # Input and output together.
  microUsd @1 :UInt64;
}

struct Price {
  # US dollars for a million tokens.
  input @0 :Float64;
  output @1 :Float64;
}

# ---- Settings ----

struct Model {
  name @0 :Text;  # PROVIDER/NAME.
  baseUrl @1 :Text;  # Empty: the address that the worker was given.
  contextWindow @2 :UInt32;
  contextCeiling @3 :UInt32;  # No request holds more tokens than this.
  price @4 :Price $P.optional;
}

struct Limits {
  jobs @0 :UInt32;  # Tasks of the run that may run at once.
  maxIterations @1 :UInt32;  # For each task.
  maxSteps @2 :UInt32;  # For each iteration.
  maxTokens @3 :UInt64;
  maxMicroUsd @4 :UInt64;
  maxTime @5 :Int64 $P.as("Duration");
  commandTimeout @6 :Int64 $P.as("Duration");
  checkTimeout @7 :Int64 $P.as("Duration");
  agentTimeout @8 :Int64 $P.as("Duration");  # One iteration of an outside agent.
}

struct Settings {
  # The part of a run that every lease carries. At most one of `model` and `agent` is set.
  model @0 :Model $P.optional;
  agent @1 :Text;  # An outside agent: a shell command that reads the prompt on stdin.
  promise @2 :Text;  # What an outside agent puts in <promise> to claim success.
  setup @3 :Text;
  env @4 :List(Text);  # Names of the worker's variables that commands may see.
  limits @5 :Limits;
}

enum RunKind {
  goal @0;  # The scheduler agent makes the tasks.
  each @1;  # One task for each file that matches.
  loop @2;  # One task, whose iterations land one by one.
}

struct Author {
  name @0 :Text;
  email @1 :Text;
}

struct RunSpec {
  # All that the person who starts a run decides.
  kind @0 :RunKind;
  prompt @1 :Text;
  globs @2 :List(Text);
  exec @3 :Text;
  checks @4 :List(Text);
  taskCheck @5 :Text;
  protect @6 :List(Text);  # Globs of paths that no change may touch.
  require @7 :List(Text);  # Labels that a worker must have.
  branch @8 :Text;  # In the user's repository. Empty: afresh/RUN.
  repository @9 :Text $P.as("RepositoryId");
  base @10 :Text $P.as("CommitId");
  author @11 :Author;
  settings @12 :Settings;
}

# ---- Orders ----

struct Command {
  text @0 :Text;  # For bash. `{file}` stands for `file`.
  file @1 :Data;
}

enum Step {
  work @0;  # One iteration of the agent. Answered by Iteration.
  exec @1;  # One run of the codemod. Answered by Iteration.
  check @2;  # The task's own checks on `start`. Answered by Checked.
}

struct Handover {
  # What a finished task tells those that waited for it.
  task @0 :Text $P.as("TaskId");
  summary @1 :Text;
}

struct TaskOrder {
  # The next step of a task, with all that a fresh context needs.
  id @0 :Text $P.as("TaskId");
  title @1 :Text;
  brief @2 :Text;
  file @3 :Data;
  research @4 :Bool;  # Its summary is the result, and its edits are thrown away.
  step @5 :Step;
  iteration @6 :UInt32;  # Counted from 1.
  base @7 :Text $P.as("CommitId");  # The branch's commit that the task's work builds on.
  start @8 :Text $P.as("CommitId");  # Its work so far: `base` or a descendant.
  exec @9 :Text;
  checks @10 :List(Command);  # The task's own.
  wantBaseline @11 :Bool;  # Run `checks` before the work too, for Iteration.failedAtStart.
  gate @12 :List(Text);  # The merge queue runs these; the agent is only told of them.
  protect @13 :List(Text);
  notes @14 :Text;
  failure @15 :Text;  # Why the task is not done yet.
  handovers @16 :List(Handover);
  goal @17 :Text;  # The run's goal, when it is too long for the scheduler to pass on.
}

struct GateCommand {
  command @0 :Command;
  attempts @1 :UInt8;  # Run until it passes or times out, at most this many times.
  control @2 :Bool;  # If it never passes, try it on GateOrder.parent too.
}

struct GateOrder {
  # Run commands on exactly this commit, in a clone that no agent touches. Answered by Gated.
  commit @0 :Text $P.as("CommitId");
  parent @1 :Text $P.as("CommitId");
  commands @2 :List(GateCommand);
  first @3 :Bool;  # Nothing has been spent yet, so make sure too that the model can be reached.
}

struct ToolSpec {
  name @0 :Text;
  description @1 :Text;
  parameters @2 :Text;  # A JSON Schema.
}

struct SchedulerOrder {
  # Make one model request with no history. Answered by Decided.
  system @0 :Text;
  digest @1 :Text;
  tools @2 :List(ToolSpec);
}

struct Order {
  union {
    task @0 :TaskOrder;
    gate @1 :GateOrder;
    scheduler @2 :SchedulerOrder;
  }
}

# ---- Results: raw facts, which only the core judges ----

enum Ending {
  unclaimed @0;
  claimed @1;
  blocked @2;  # The agent needs a person.
  interrupted @3;  # By a stop, an outage or an empty allowance. Uses up no iteration.
}

struct Iteration {
  ending @0 :Ending;
  commit @1 :Text $P.as("CommitId");  # Already sent with PutPack. `start` if nothing changed.
  sameAsBase @2 :Bool;  # The commit's tree is that of `base`.
  summary @3 :Text;
  notes @4 :Text;
  failure @5 :Text;  # Why it ended without a claim.
  failedAtStart @6 :Bool;  # One of the task's checks failed before the work.
}

struct CheckResult {
  passed @0 :Bool;
  timedOut @1 :Bool;
  attempts @2 :UInt8;
  exitCode @3 :Int32;
  output @4 :Text;  # The start and the end of a failed attempt's output.
  missingProgram @5 :Text;  # A program that the command names and the worker lacks.
  failedOnParent @6 :Bool;  # See GateCommand.control.
}

struct Checked {
  results @0 :List(CheckResult);  # In the order's order, up to the first failure.
}

struct Gated {
  results @0 :List(CheckResult);  # One for each command.
}

struct ToolCall {
  id @0 :Text;
  name @1 :Text;
  arguments @2 :Text;  # As the model wrote them, so perhaps not JSON.
}

struct Decided {
  text @0 :Text;
  calls @1 :List(ToolCall);
}

struct Renew {
  # Asks for enough allowance to cover a request's worst case. If the Ack does not bring it, the
  # worker commits and ends the lease.
  need @0 :Allowance;
}

struct Released {
  # The worker gives the lease back with nothing more to report.
}

enum TroubleCause {
  machine @0;  # A full disk, a broken clone.
  settings @1;  # A wrong key, a missing program, an address where nothing listens.
}

struct Trouble {
  # This worker cannot do this run's work. It ends the lease and is no fault of the task.
  cause @0 :TroubleCause;
  message @1 :Text;  # The cause and the fix.
}

struct Result {
  union {
    released @0 :Released;
    iteration @1 :Iteration;
    checked @2 :Checked;
    gated @3 :Gated;
    decided @4 :Decided;
    renew @5 :Renew;
    trouble @6 :Trouble;
  }
}

# ---- States ----

enum TaskState {
  waiting @0;
  ready @1;
  running @2;
  queued @3;
  done @4;
  failed @5;
  blocked @6;
  dropped @7;
  skipped @8;
}

enum RunState {
  running @0;
  paused @1;
  done @2;
  incomplete @3;
  stopped @4;
  cancelled @5;
}

enum StopCause {
  none @0;
  cap @1;
  settings @2;
  machine @3;
}

enum CheckState {
  unmeasured @0;  # Not yet run on the branch.
  goal @1;  # Red so far. The run is not done until it passes.
  green @2;  # Nothing lands that fails it.
}

enum LogKind {
  event @0;  # From the core: what became of the run or a task.
  warning @1;  # From the core or a worker: something a person may need to act on.
  prompt @2;  # The kinds from here on make up transcripts.
  thought @3;
  action @4;
  observation @5;
}

struct LogEntry $P.root {
  time @0 :Int64 $P.as("Time");
  kind @1 :LogKind;
  task @2 :Text $P.as("TaskId");  # Empty for the run itself and for its scheduler.
  text @3 :Text;
}
