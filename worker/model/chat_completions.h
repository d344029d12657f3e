#pragma once

#include <memory>
#include <string>
#include <vector>

#include "worker/model/protocol.h"

namespace afresh {

struct Endpoint {
  std::string base_url{};  // Without a slash at its end.
  std::string model{};     // As the provider names it.
  std::string key{};       // Empty: none is sent.
};

// OpenAI's Chat Completions, as the servers that copy it speak it.
std::unique_ptr<Protocol> chat_completions(Endpoint endpoint, Secrets secrets,
                                           std::string_view system,
                                           const std::vector<ToolSpec>& tools);

}  // namespace afresh
