#pragma once

#include "tests/simulation/cluster/referee.h"
#include "tests/simulation/cluster/timeline.h"

namespace afresh::simulation {

using namespace std::chrono_literals;

constexpr Duration lease_timeout = 15s;

// How often things go wrong just now, in percent.
struct Weather {
  unsigned lost{};
  unsigned late{};
  unsigned repeated{};
  unsigned crash{};  // At an event that stores something.
  unsigned git_failure{};
  bool scheduler_errs{};
};

// What all the processes of one simulation share.
struct Environment {
  Environment(std::uint64_t seed, std::ostream* trace) : dice(seed), timeline(trace) {}

  // The network.
  void transmit(std::function<void()> arrive) {
    if (dice.percent(weather.lost)) return;
    if (dice.percent(weather.repeated)) timeline.after(dice.up_to(2 * lease_timeout), arrive);
    const bool late = dice.percent(weather.late);
    timeline.after(dice.up_to(late ? 2 * lease_timeout : 20ms), std::move(arrive));
  }

  Dice dice;
  Timeline timeline;
  Weather weather;
  ModelGit git;
  Referee referee{git};
};

}  // namespace afresh::simulation
