#pragma once

#include <string>
#include <vector>

#include "common/text/json_value.h"
#include "worker/model/image.h"

namespace afresh {

// What a tool's call gave, in the forms that a model can take.
struct McpResult {
  std::string text{};  // Not yet masked.
  std::vector<Image> images{};
  bool failed{};
};

McpResult mcp_result_of(const JsonValue& result);

}  // namespace afresh
