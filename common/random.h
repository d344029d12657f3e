#pragma once

#include <cstdint>

namespace afresh {

// Unpredictable, and never zero.
std::uint64_t random_id();

}  // namespace afresh
