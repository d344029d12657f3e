#pragma once

#include "worker/attempt.h"
#include "worker/model/model.h"

namespace afresh {

// One iteration of the built-in agent: think, act and observe in a new context.
Attempt run_builtin_agent(const Assignment& assignment, const Model& model,
                          const ModelAccess& access);

// Throws SettingsError if a brief leaves no room to work under the model's ceiling.
void require_brief_fits(std::string_view brief, const Model& model);

}  // namespace afresh
