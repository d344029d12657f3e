#pragma once
// Every kind of request and reply, for the codec's tests and as the fuzzer's seeds.

#include <vector>

#include "schemas/wire.h"

namespace afresh {

std::vector<Request> sample_requests();
std::vector<Reply> sample_replies();

}  // namespace afresh
