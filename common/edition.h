// Which runs a peer of an earlier edition of the wire would get wrong, by ignoring a field.
#pragma once

#include <cstdint>

#include "schemas/work.h"

namespace afresh {

// The first edition with interventions, nudges, reviews, diffs and lists of runs.
constexpr std::uint16_t oversight_edition = 3;

// The least `wire_edition` that is enough.
std::uint16_t edition_for(const Source& source);
std::uint16_t edition_for(const Settings& settings);
std::uint16_t edition_for(const RunSpec& spec);

}  // namespace afresh
