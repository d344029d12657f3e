#include "cli/grammar.h"

#include <fmt/format.h>

#include <filesystem>

#include "cli/parser.h"
#include "cli/verbs.h"
#include "common/errors.h"

namespace afresh {
namespace {

class Grammar {
 public:
  Grammar() {
    auto top = parser_.top();
    directory_flag(top);
    starting_verbs();
    run_verbs();
    cluster_verbs();
  }

  int run(std::vector<std::string> arguments) {
    const auto action = parser_.parse(std::move(arguments));
    std::error_code error;
    if (!place_.directory.empty()) std::filesystem::current_path(place_.directory, error);
    if (error) {
      throw SettingsError(
          fmt::format("-C {}: {}. Name a folder that exists.", place_.directory, error.message()));
    }
    return action();
  }

 private:
  void directory_flag(Verb& verb) {
    verb.option("-C", "DIR", place_.directory, "Act as if started in DIR");
  }

  void join_flags(Verb& verb) {
    verb.option("--join", "URL", place_.join, "A standing orchestrator, as tcp://HOST:PORT");
    verb.option("--key", "FILE", place_.key, "The key file that `afresh invite` printed");
  }

  void place_flags(Verb& verb, bool names_run = true) {
    verb.heading("Where");
    if (names_run) verb.option("--run", "RUN", place_.run, "Which run [the repository's latest]");
    directory_flag(verb);
    verb.option("--state", "DIR", place_.state,
                "Where runs are kept [under ~/.local/state/afresh]");
    join_flags(verb);
    verb.flag("--json", place_.json, "Print JSON on stdout");
  }

  void settings_flags(Verb& verb) {
    auto& s = settings_;
    verb.heading("Agent");
    verb.option("--model", "PROVIDER/NAME", s.model,
                "The built-in agent's model, as compatible/NAME");
    verb.option("--base-url", "URL", s.base_url,
                "Its Chat Completions server; the URL ends in /v1");
    verb.option("--context-window", "N", s.context_window, "Its window, in tokens [128k]");
    verb.option("--context-ceiling", "N", s.context_ceiling,
                "The largest request [40% of the window, at most 80k]");
    verb.option("--price", "IN/OUT", s.price, "Its price in US dollars for a million tokens");
    verb.option("--agent", "COMMAND", s.agent, "An outside agent, which reads the prompt on stdin");
    verb.option("--completion-promise", "TEXT", s.promise,
                "What it puts in <promise> to claim success [DONE]");
    verb.option("--env", "NAME", s.env, "Let commands see this variable (repeats)");
    verb.option("--sandbox", "MODE", s.sandbox, "auto or off; neither sandboxes yet");
    verb.heading("Limits");
    verb.option("-j,--jobs", "N", s.jobs, "Tasks at once [4; on a cluster 256]");
    verb.option("--max-iterations", "N", s.max_iterations,
                "Fresh contexts for a task [10; in a loop 50]");
    verb.option("--max-steps", "N", s.max_steps, "Requests in an iteration [100]");
    verb.option("--max-tokens", "N", s.max_tokens, "Tokens for the run [50M]");
    verb.option("--max-cost", "USD", s.max_cost, "Cost of the run; needs --price [50]");
    verb.option("--max-time", "TIME", s.max_time, "Time for the run [8h]");
    verb.option("--command-timeout", "TIME", s.command_timeout,
                "An agent's command, or the codemod [10m]");
    verb.option("--check-timeout", "TIME", s.check_timeout, "A check, or --setup [2h]");
    verb.option("--agent-timeout", "TIME", s.agent_timeout, "An outside agent's iteration [1h]");
    verb.heading("Where");
    verb.flag("--detach", s.detach, "On a cluster: return at once");
  }

  void start_flags(Verb& verb) {
    verb.option("-f,--file", "FILE", run_.prompt_file, "Read the goal or prompt from a file");
    verb.option("--name", "RUN", run_.name, "The run's name [r1, r2, ...]");
    verb.option("--branch", "NAME", run_.branch, "The new branch [afresh/RUN]");
    verb.heading("Judging");
    verb.option("--check", "COMMAND", run_.checks,
                "Must stay green; if it is red now, a goal (repeats)");
    verb.option("--task-check", "COMMAND", run_.task_check, "Must pass before a task is done");
    verb.option("--protect", "GLOB", run_.protect, "Refuse changes to these paths (repeats)");
    verb.option("--setup", "COMMAND", run_.setup, "Runs once in each clone, to make ignored files");
    settings_flags(verb);
    place_flags(verb, false);
    verb.option("--require", "LABEL", run_.require,
                "On a cluster: only workers with this label (repeats)");
  }

  void starting_verbs() {
    auto run =
        parser_.verb("run", "Reach a goal, or change each file that matches",
                     "run --each 'src/**/*.py' --exec 'ruff check --fix {file}' --check pytest",
                     [this] { return verbs::run(place_, run_, settings_); });
    run.option("goal", "TEXT", run_.prompt, "The goal; with --each, the prompt for each {file}");
    run.option("--each", "GLOB", run_.each,
               "One task for each tracked file that matches (repeats)");
    run.option("--exec", "COMMAND", run_.exec,
               "A codemod for each {file}; an agent takes what it fails on");
    start_flags(run);

    auto loop = parser_.verb(
        "loop", "Work on one task, in fresh contexts, until its checks pass",
        "loop -f PROMPT.md --check 'make test' --model compatible/NAME --base-url URL", [this] {
          run_.loop = true;
          return verbs::run(place_, run_, settings_);
        });
    loop.option("prompt", "TEXT", run_.prompt, "What to do");
    start_flags(loop);

    auto resume = parser_.verb(
        "resume", "Go on with a run that was interrupted, stopped or left unfinished",
        "resume --max-tokens 100M", [this] { return verbs::resume(place_, settings_); });
    settings_flags(resume);
    place_flags(resume);
  }

  void run_verbs() {
    const auto plain = [this](const std::string& name, const std::string& purpose,
                              int (*action)(const PlaceFlags&)) {
      auto added = parser_.verb(name, purpose, name + " --run r1",
                                [this, action] { return action(place_); });
      place_flags(added);
    };
    plain("status", "Show what has landed, what has not, and the cost", verbs::status);
    auto log = parser_.verb("log", "Show a run's events and its agents' steps",
                            "log --task f3 --full", [this] { return verbs::log(place_, log_); });
    log.option("--task", "ID", log_.task, "Only this task, named by its id or its file");
    log.flag("--full", log_.full, "Prompts too, and nothing cut short");
    log.flag("-f,--follow", log_.follow, "Keep printing until the run ends");
    place_flags(log);
    plain("cancel", "End a run for good, keeping its work", verbs::cancel);
    plain("attach", "Follow a run, and bring its branch here", verbs::attach);
    plain("fetch", "Bring a run's branch and kept refs here", verbs::fetch);

    auto gc = parser_.verb("gc", "Remove old runs, their refs and cached clones",
                           "gc --older-than 7d", [this] { return verbs::gc(place_, gc_); });
    gc.option("--older-than", "TIME", gc_.older_than, "How long they must have been at rest [30d]");
    gc.flag("--dry-run", gc_.dry_run, "Only list the runs");
    directory_flag(gc);
    gc.option("--state", "DIR", place_.state,
              "A server's or a worker's folder [this repository's runs]");
  }

  void cluster_verbs() {
    const auto state_flag = [this](Verb& verb, const std::string& help) {
      verb.option("--state", "DIR", place_.state, help).required();
    };
    auto serve = parser_.verb("serve", "Run a standing orchestrator",
                              "serve --state /var/lib/afresh --listen tcp://0.0.0.0:7470",
                              [this] { return verbs::serve(place_, serve_); });
    state_flag(serve, "Its store, repositories and keys");
    serve.option("--listen", "URL", serve_.listen,
                 "For workers and clients [tcp://127.0.0.1:7470]");
    serve.option("--http", "HOST:PORT", serve_.http, "Serve /healthz and /metrics here");
    serve.option("--lease-timeout", "TIME", serve_.lease_timeout,
                 "Silence after which a worker is lost [30s]");

    auto invite = parser_.verb("invite", "Print a key file for one peer, or list or revoke keys",
                               "invite --state /var/lib/afresh --role worker > worker.key",
                               [this] { return verbs::invite(place_, invite_); });
    state_flag(invite, "The orchestrator's folder");
    invite.option("--role", "ROLE", invite_.role, "worker or client");
    invite.option("--name", "NAME", invite_.name, "What to call the key [ROLE-N]");
    invite.flag("--list", invite_.list, "List the keys that work");
    invite.option("--revoke", "NAME", invite_.revoke, "End a key, on live connections too");
    invite.flag("--json", place_.json, "With --list: print JSON");

    auto worker = parser_.verb(
        "worker", "Take work from an orchestrator",
        "worker --join tcp://HOST:7470 --key worker.key --state /var/lib/afresh-worker -j 8",
        [this] { return verbs::worker(place_, worker_); });
    join_flags(worker);
    state_flag(worker, "Its cached repositories and clones");
    worker.option("-j,--jobs", "N", worker_.slots, "Tasks at once [4]");
    worker.option("--label", "LABEL", worker_.labels,
                  "What it offers to `run --require` (repeats)");
    worker.option("--name", "NAME", worker_.name,
                  "Unique among workers of one key [from the host's name]");
    worker
        .option("--base-url", "URL", worker_.base_url,
                "The model server that may be sent AFRESH_API_KEY")
        .or_variable("AFRESH_BASE_URL");
    worker.option("--cache-limit", "SIZE", worker_.cache_limit,
                  "Disk for cached repositories [20G]");
    worker.option("--drain-timeout", "TIME", worker_.drain_timeout,
                  "After SIGTERM, time for iterations to end [20s]");
    worker.option("--sandbox", "MODE", worker_.sandbox, "auto or off; neither sandboxes yet");

    auto workers = parser_.verb("workers", "List a cluster's workers",
                                "workers --join tcp://HOST:7470 --key client.key",
                                [this] { return verbs::workers(place_); });
    place_flags(workers, false);

    auto backup =
        parser_.verb("backup", "Copy an orchestrator's state folder, even while it serves",
                     "backup --state /var/lib/afresh /backups/monday",
                     [this] { return verbs::backup(place_, backup_folder_); });
    backup.option("folder", "DIR", backup_folder_, "A new folder for the copy").required();
    state_flag(backup, "The orchestrator's folder");
  }

  Parser parser_{
      "afresh finishes long coding jobs with fresh contexts, parallel workers and real checks.",
      R"(run "Add a --verbose flag" --check "make test" --model compatible/NAME --base-url URL)"};
  PlaceFlags place_;
  SettingsFlags settings_;
  RunFlags run_;
  LogFlags log_;
  ServeFlags serve_;
  WorkerFlags worker_;
  InviteFlags invite_;
  GcFlags gc_;
  std::string backup_folder_;
};

}  // namespace

int run_verb(std::vector<std::string> arguments) {
  return Grammar().run(std::move(arguments));
}

}  // namespace afresh
