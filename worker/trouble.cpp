#include "worker/trouble.h"

#include "common/errors.h"
#include "common/limits.h"
#include "common/text/text.h"

namespace afresh {

std::optional<Trouble> current_trouble(const Secrets& secrets) {
  const auto trouble = [&](TroubleCause cause, const std::exception& error) {
    return Trouble{cause, excerpt(secrets.masked(error.what()), limits::failure_bytes)};
  };
  try {
    throw;
  } catch (const Interrupted&) {
    return std::nullopt;
  } catch (const SettingsError& error) {
    return trouble(TroubleCause::settings, error);
  } catch (const std::exception& error) {
    return trouble(TroubleCause::machine, error);
  }
}

}  // namespace afresh
