#pragma once

#include <optional>

#include "worker/model/protocol.h"
#include "worker/model/provider_fault.h"

namespace afresh {

// How one try at a request went.
struct Exchange {
  std::optional<ProviderFault> fault{};  // None: the protocol holds a whole reply.
  bool billable{};
  bool stalled{};
  Duration retry_after{};
};

// Sends the conversation once, and feeds the response to the protocol. A stop shows as a fault.
Exchange exchange_once(HttpClient& http, Protocol& protocol, std::uint64_t max_output_tokens,
                       Silences silences, const Secrets& secrets, const std::stop_token& stop);

}  // namespace afresh
