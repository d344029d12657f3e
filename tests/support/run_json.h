#pragma once
// The object that `--json` prints for a run. A null text is empty here.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace afresh {

struct TaskJson {
  std::string id{};
  std::string title{};
  std::string state{};
  bool verified{};
  int iterations{};
  std::string summary{};
  std::string ref{};
  std::string commit{};
  std::string failure{};
};

struct RunJson {
  std::string run{};
  std::string state{};
  std::string reason{};
  std::string branch{};
  std::string head{};
  int gate_runs{};
  std::uint64_t input_tokens{};
  std::uint64_t output_tokens{};
  std::optional<double> cost_usd{};
  std::vector<TaskJson> tasks{};

  // Throws unless the text is one object with all of these fields.
  static RunJson parse(std::string_view text);

  // By its id or its title. Throws if there is none.
  [[nodiscard]] const TaskJson& task(std::string_view name) const;
  [[nodiscard]] int count(std::string_view task_state) const;
};

}  // namespace afresh
