#include "tests/support/run_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <stdexcept>

namespace afresh {
namespace {

std::string text_at(const nlohmann::json& object, const char* key) {
  return object.at(key).is_null() ? "" : object.at(key).get<std::string>();
}

}  // namespace

RunJson RunJson::parse(std::string_view text) {
  const auto object = nlohmann::json::parse(text);
  const auto& usage = object.at("usage");
  RunJson run{text_at(object, "run"),    text_at(object, "state"), text_at(object, "reason"),
              text_at(object, "branch"), text_at(object, "head"),  object.at("gate_runs"),
              usage.at("input_tokens"),  usage.at("output_tokens")};
  if (!usage.at("cost_usd").is_null()) run.cost_usd = usage.at("cost_usd").get<double>();
  for (const auto& task : object.at("tasks")) {
    run.tasks.push_back({text_at(task, "id"), text_at(task, "title"), text_at(task, "state"),
                         task.at("verified"), task.at("iterations"), text_at(task, "summary"),
                         text_at(task, "ref"), text_at(task, "commit"), text_at(task, "failure")});
  }
  return run;
}

const TaskJson& RunJson::task(std::string_view name) const {
  for (const auto& each : tasks) {
    if (each.id == name || each.title == name) return each;
  }
  throw std::out_of_range("the run has no task " + std::string(name));
}

int RunJson::count(std::string_view task_state) const {
  return static_cast<int>(std::ranges::count(tasks, task_state, &TaskJson::state));
}

}  // namespace afresh
