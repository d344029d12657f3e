#pragma once

#include <cstdint>

#include "schemas/ids.h"

namespace afresh::simulation {

// SplitMix64. The standard distributions differ from one library to the next, and a seed must
// replay anywhere. For the same reason, never roll twice among one call's arguments.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::uint64_t roll() {
    auto mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31U);
  }

  // Both ends included.
  unsigned between(unsigned least, unsigned most) {
    return least + static_cast<unsigned>(roll() % (most - least + 1));
  }
  Duration up_to(Duration most) { return Duration(between(1, most.count())); }
  bool percent(unsigned chance) { return roll() % 100 < chance; }
  auto& pick(auto& choices) { return choices[roll() % choices.size()]; }

 private:
  std::uint64_t state_;
};

}  // namespace afresh::simulation
