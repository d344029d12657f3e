#include "common/edition.h"

#include <algorithm>

namespace afresh {
namespace {

// A worker that knows no cheaper cache reads charges too much, which breaks no cap.
bool is_of_first_edition(const Model& model) {
  const auto price = model.price.value_or(Price{});
  return model.name.starts_with("compatible/") && model.max_reply == 0 && model.effort.empty() &&
         price.cache_write == 0 && price.long_after == 0;
}

}  // namespace

std::uint16_t edition_for(const Source& source) {
  return source == Source{} ? 0 : 1;
}

std::uint16_t edition_for(const Settings& settings) {
  if (settings.review != ReviewRules{}) return oversight_edition;
  if (settings.outside != OutsideAgent{} || !settings.mcp.servers.empty()) return 2;
  Settings known{settings.model, settings.agent, settings.promise,
                 settings.setup, settings.env,   settings.limits};
  known.limits.check_jobs = 0;
  known.workspace = {.excludes = settings.workspace.excludes, .dirty = settings.workspace.dirty};
  const bool known_model = !settings.model || is_of_first_edition(*settings.model);
  // A worker that has no sandbox is as one that cannot make one, which only `on` rules out.
  if (settings.sandbox.mode == SandboxMode::on) return 2;
  known.sandbox = settings.sandbox;
  return known == settings && known_model ? 0 : 1;
}

std::uint16_t edition_for(const RunSpec& spec) {
  if (spec.kind == RunKind::goal && !spec.settings.model)
    return std::max<std::uint16_t>(2, edition_for(spec.settings));
  const bool known = spec.kind <= RunKind::loop && !spec.atomic && spec.pilot == 0 &&
                     !spec.preview && spec.parcels.empty();
  const std::uint16_t own = known ? edition_for(spec.source) : 1;
  return std::max(own, edition_for(spec.settings));
}

}  // namespace afresh
