#pragma once
// What --json, --events, the dashboard's routes and the hand-off's notices share.

#include <nlohmann/json.hpp>

#include "schemas/wire.h"

namespace afresh::json_parts {

using Json = nlohmann::ordered_json;

// In ASCII, so that no control character is left for the terminal's filter to rewrite.
std::string line_of(const Json& value);

// That line, to stdout.
void print(const Json& value);

Json or_null(const std::string& text);

template <class Items, class Convert>
Json list_of(const Items& items, Convert convert) {
  auto list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

Json ids_of(const std::vector<TaskId>& ids);

// Unless the run is known to be `priced`, a cost of nothing is null.
Json usage_of(const Spend& spent, bool priced = false);

Json file_of(const FileChange& file);
Json check_of(const CheckView& check);
Json hold_of(const Hold& hold);
Json summary_of(const RunSummary& run);
Json worker_of(const WorkerView& worker);
Json json_of(const TaskCounts& counts);
Json json_of(const Need& need);
Json json_of(const RunStatus& status);  // In json.cpp, as it is the object of --json.

}  // namespace afresh::json_parts
