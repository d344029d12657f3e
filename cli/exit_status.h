#pragma once

namespace afresh::exit_status {

constexpr int done = 0;
constexpr int work_left = 1;
constexpr int bad_usage = 2;
constexpr int at_cap = 3;
constexpr int interrupted = 130;

}  // namespace afresh::exit_status
