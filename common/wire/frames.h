#pragma once
// Judging the frames that arrive, with no socket in sight.

#include <string_view>
#include <variant>

#include "common/wire/listener.h"
#include "schemas/wire.h"

namespace afresh {

// The frame's id, or 0 if not even that can be read.
std::uint64_t id_of(std::string_view frame);

// The request in a frame, or why it is refused.
std::variant<Request, Refusal> read_request(std::string_view frame, const Peer& sender);

// The reply in a frame, or a Refusal that says why it cannot be read.
Reply read_reply(std::string_view frame);

Refusal oversized(std::string_view what, std::size_t bytes);
Refusal uninvited();

}  // namespace afresh
