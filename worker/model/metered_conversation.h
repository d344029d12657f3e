#pragma once

#include <memory>

#include "worker/model/model.h"
#include "worker/model/protocol.h"

namespace afresh {

// Keeps a conversation in any protocol under the ceiling and the caps, and waits out outages.
// `model.base_url` is the address in use.
std::unique_ptr<Conversation> metered_conversation(std::unique_ptr<Protocol> protocol, Model model,
                                                   ModelAccess access, LeaseDesk& desk);

}  // namespace afresh
