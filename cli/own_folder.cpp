#include "cli/own_folder.h"

#include <fmt/format.h>

#include "common/errors.h"
#include "common/sleep.h"
#include "orchestrator/server/state_folder.h"

namespace afresh {

Descriptor own_folder(const fs::path& state) {
  make_private_folder(state);
  // A process that was just killed, or a `status`, holds it for a moment only.
  for (int tries = 0; tries < 40; ++tries) {
    if (auto lock = try_lock(state / state_folder::lock)) return std::move(*lock);
    sleep_for(std::chrono::milliseconds(50), {});
  }
  throw SettingsError(fmt::format(
      "another afresh is using {}. Stop it, or give this one its own --state.", state.string()));
}

}  // namespace afresh
