#pragma once

#include "orchestrator/core/events.h"
#include "orchestrator/landing/vault.h"

namespace afresh {

// Carries out one of the core's git jobs. A failure comes back as GitFailed. Any thread may call.
GitDone run_git_job(const Vault& vault, const GitJob& job, const std::stop_token& stop);

}  // namespace afresh
