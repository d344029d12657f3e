#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "schemas/work.h"

namespace afresh {

// A task in one of these has ended short of its aim, and goes on only if someone has it do so.
constexpr std::array stuck_states{TaskState::failed, TaskState::blocked};

constexpr bool is_stuck(TaskState state) {
  return std::ranges::count(stuck_states, state) > 0;
}

// It waits for other tasks, for a person or for a slot.
constexpr bool awaits_turn(TaskState state) {
  return state == TaskState::waiting || state == TaskState::ready;
}

// The orchestrator counts such tasks in LeftOut, and a report adds those that it was sent.
constexpr bool has_not_started(TaskState state, std::uint32_t iterations, bool has_work) {
  return awaits_turn(state) && iterations == 0 && !has_work;
}

}  // namespace afresh
