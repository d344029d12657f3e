#pragma once

#include <gmock/gmock.h>

#include "tests/simulation/stories/story.h"

namespace afresh::simulation {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

class StoryTest : public testing::Test, public Story {
 protected:
  // For `held_up`.
  static bool is_task(const Lease& lease) { return lease.task() != nullptr; }

  static Ending do_nothing(const TaskOrder& /*order*/, Tree& /*tree*/) { return Ending::unclaimed; }

  // PREFIX000, PREFIX001 and so on.
  static std::vector<std::string> names(std::string_view prefix, unsigned count) {
    std::vector<std::string> list;
    list.reserve(count);
    for (unsigned i = 0; i < count; ++i) list.push_back(fmt::format("{}{:03}", prefix, i));
    return list;
  }
};

}  // namespace afresh::simulation
