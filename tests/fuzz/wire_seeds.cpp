// Writes a frame of every kind into the current folder, for the fuzzer to start from.

#include <fstream>

#include "tests/support/sample_messages.h"

int main() {
  using namespace afresh;
  int count = 0;
  bool written = true;
  const auto write = [&](const auto& frame) {
    std::ofstream file("seed-" + std::to_string(++count), std::ios::binary);
    if (!(file << encode(frame) << std::flush)) written = false;
  };
  for (const auto& request : sample_requests()) write(RequestFrame{wire_version, 1, request});
  for (const auto& reply : sample_replies()) write(ReplyFrame{wire_version, 1, reply});
  return written ? 0 : 1;
}
