#include "orchestrator/web/metrics.h"

#include <fmt/format.h>

#include <algorithm>

#include "orchestrator/core/standings.h"

namespace afresh {
namespace {

class Page {
 public:
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP afresh_{0} {1}\n# TYPE afresh_{0} {2}\n", name, help, type);
  }

  // Label values are names of states and runs, which need no escaping.
  template <class Number>
  void sample(Number value, std::string_view labels = {}) {
    text += labels.empty() ? fmt::format("afresh_{} {}\n", name_, value)
                           : fmt::format("afresh_{}{{{}}} {}\n", name_, labels, value);
  }

  template <class Number>
  void gauge(std::string_view name, std::string_view help, Number value) {
    family(name, "gauge", help);
    sample(value);
  }

  std::string text;

 private:
  std::string_view name_;
};

void add_pool(Page& page, const Core& core, const std::vector<const Run*>& running, Time now) {
  std::size_t slots = 0;
  std::size_t busy = 0;
  std::size_t aside = 0;
  for (const auto& entry : core.pool().members()) {
    slots += entry.second.slots;
    busy += entry.second.busy;
    const auto shuns = [&](const Run* run) {
      return standings::is_set_aside(*run, entry.first, now);
    };
    if (std::ranges::any_of(running, shuns)) ++aside;
  }
  page.gauge("workers", "Workers in the pool.", core.pool().members().size());
  page.gauge("workers_set_aside", "Workers that some run is kept from.", aside);
  page.gauge("slots", "Slots of all workers.", slots);
  page.gauge("slots_busy", "Slots that run a task.", busy);
}

void add_work(Page& page, const std::vector<const Run*>& running) {
  std::size_t depth = 0;
  for (const auto* run : running) {
    const std::size_t jobs = run->limits().jobs;
    const auto room = jobs - std::min(jobs, run->leases.open(LeaseKind::task));
    if (run->active()) depth += std::min(room, run->tasks.in(TaskState::ready).size());
  }
  page.gauge("queue_depth", "Tasks that would start now if there were free slots.", depth);
  page.family("tasks", "gauge", "Tasks of running runs, by state.");
  std::map<TaskState, std::size_t> counts;
  for (int i = 0; i <= static_cast<int>(TaskState::reviewing); ++i) {
    const auto state = static_cast<TaskState>(i);
    auto& count = counts[shown_state(state)];
    for (const auto* run : running) count += run->tasks.in(state).size();
  }
  for (const auto& [state, count] : counts)
    page.sample(count, fmt::format(R"(state="{}")", name_of(state)));
}

void add_spend(Page& page, const std::vector<const Run*>& running) {
  const auto for_each_run = [&](std::string_view name, std::string_view help, auto value) {
    page.family(name, "counter", help);
    for (const auto* run : running) {
      page.sample(value(run->record), fmt::format(R"(run="{}")", run->id().text));
    }
  };
  for_each_run("input_tokens_total", "Tokens sent to models.",
               [](const RunRecord& record) { return record.spent.input_tokens; });
  for_each_run("output_tokens_total", "Tokens that models wrote.",
               [](const RunRecord& record) { return record.spent.output_tokens; });
  for_each_run("gate_runs_total", "Runs of the gate.",
               [](const RunRecord& record) { return record.gate_runs; });
  for_each_run("landings_total", "Moves of the branch.",
               [](const RunRecord& record) { return record.landings; });
}

}  // namespace

std::string metrics_of(const Core& core, Time now) {
  std::map<RunState, std::size_t> counts;
  std::vector<const Run*> running;
  for (const auto& [id, run] : core.runs()) {
    ++counts[run->record.state];
    if (run->record.state == RunState::running) running.push_back(run.get());
  }
  Page page;
  page.family("runs", "gauge", "Runs, by state.");
  for (int i = 0; i <= static_cast<int>(RunState::cancelled); ++i) {
    const auto state = static_cast<RunState>(i);
    page.sample(counts[state], fmt::format(R"(state="{}")", name_of(state)));
  }
  add_pool(page, core, running, now);
  add_work(page, running);
  add_spend(page, running);
  return page.text;
}

}  // namespace afresh
