#pragma once

#include "tests/simulation/cluster/job.h"

namespace afresh::simulation {

// A model's reply to a digest, which is all that it knows of the run's progress.
Decided decide(const Job& job, const std::string& digest, Dice& dice, bool makes_mistakes);

}  // namespace afresh::simulation
