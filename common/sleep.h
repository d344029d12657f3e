#pragma once

#include <stop_token>

#include "schemas/ids.h"

namespace afresh {

// False if `stop` cut the wait short.
bool sleep_for(Duration duration, const std::stop_token& stop);

}  // namespace afresh
