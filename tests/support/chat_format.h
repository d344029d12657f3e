#pragma once
// The provider's side of Chat Completions. It shares no code with afresh's side, so that each
// checks the other.

#include <string>
#include <vector>

#include "tests/support/scripted_model.h"

namespace afresh {

// Throws an exception that says why, if a real provider would refuse the request.
ModelRequest read_chat_request(const std::string& body);

// The server-sent events of a reply, up to its fault if it has one.
std::vector<std::string> chat_events(const ModelRequest& request, const ScriptedReply& reply);

}  // namespace afresh
