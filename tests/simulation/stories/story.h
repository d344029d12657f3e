#pragma once

#include <list>

#include "orchestrator/core/views.h"
#include "orchestrator/web/metrics.h"
#include "tests/simulation/world/ample_settings.h"
#include "tests/simulation/world/model_store.h"
#include "tests/simulation/world/tool_calls.h"
#include "tests/simulation/world/workbench.h"

namespace afresh::simulation {

// The real core among workers and a git that answer at once. Time passes only when asked to.
// Calls that name no run mean "r".
class Story {
 public:
  static constexpr Duration lease_timeout = std::chrono::seconds(30);

  struct Lease {
    std::string worker{};
    Grant grant{};
    std::uint32_t sequence{};
    Spend spent{};

    [[nodiscard]] const TaskOrder* task() const { return std::get_if<TaskOrder>(&grant.order); }
    [[nodiscard]] const GateOrder* gate() const { return std::get_if<GateOrder>(&grant.order); }
  };

  // ---- How the world behaves ----

  // Writes the line NAME:done and claims, where NAME is the task's file or else its id.
  static Ending finish_at_once(const TaskOrder& order, Tree& tree);
  Agent agent = finish_at_once;
  // The scheduler's replies in turn. After the last, it calls finish.
  std::list<std::vector<ToolCall>> replies;
  // For --review agent and --judge. With none, all is accepted.
  std::function<Ruling(const TaskOrder&)> reviewer;
  std::function<bool(const std::string& worker, const Command&)> fails_anyway;
  std::function<bool(const Lease&)> held_up;  // settle() leaves these unanswered.
  std::function<bool(const GitJob&)> git_fails;

  // ---- What happens ----

  // A repository with these files. `each` is over all of them.
  RunSpec each(const std::vector<std::string>& files);
  RunSpec loop();
  RunSpec goal();

  void join(const std::string& worker, unsigned slots = 1, std::vector<std::string> labels = {},
            std::uint16_t edition = wire_edition);
  void kill(const std::string& worker);     // It starts again at once.
  void silence(const std::string& worker);  // Its heartbeats stop, and so does its work.

  // These three settle too.
  void start(const RunSpec& spec, const std::string& run = "r");
  void resume(const std::optional<Settings>& settings = {});
  void wait(Duration time);

  void jump_clock(Duration by) { now_ += by; }
  void restart_orchestrator();

  // Carries out git jobs and orders until none is left.
  void settle();
  Reply answer(Lease& lease);
  Reply report(Lease& lease, Result result);
  Reply handle(const Event& event);

  // ---- What came of it ----

  [[nodiscard]] RunStatus status(const std::string& run = "r") const;
  [[nodiscard]] TaskView task(const std::string& id_or_file) const;
  [[nodiscard]] const Tree& branch() const { return git[git.branch({"r"})].tree; }
  [[nodiscard]] Workers workers() const { return workers_of(*core_, now_); }
  [[nodiscard]] std::string metrics() const { return metrics_of(*core_, now_); }

  ModelGit git;
  std::list<Lease> open;       // As the workers see it.
  std::vector<Lease> granted;  // Every lease so far.
  std::vector<NudgeLease> nudged;
  std::vector<SchedulerOrder> requests;
  std::map<std::string, unsigned> runs;  // Of each command and test, as the workers count them.
  std::string log;

 private:
  bool run_git_job();
  void beat(const std::string& worker);

  Time now_{std::chrono::years(56)};
  ModelStore store_;
  std::unique_ptr<Core> core_ = store_.restart(lease_timeout, now_);
  std::map<std::string, Heartbeat> alive_;
  std::list<GitJob> git_jobs_;
};

}  // namespace afresh::simulation
