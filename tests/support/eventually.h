#pragma once
// Waiting for what another process does: `ASSERT_TRUE(eventually([&] { return ...; }));`

#include <functional>

#include "common/files.h"

namespace afresh {

// False only after a deadline that a healthy program meets even on a slow, loaded machine.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

[[nodiscard]] bool appears(const fs::path& file);

}  // namespace afresh
