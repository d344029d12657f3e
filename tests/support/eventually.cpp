#include "tests/support/eventually.h"

#include <chrono>
#include <thread>

namespace afresh {

bool eventually(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 4min;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(10ms);
  }
  return true;
}

bool appears(const fs::path& file) {
  return eventually([&] { return fs::exists(file); });
}

}  // namespace afresh
