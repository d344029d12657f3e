#pragma once

#include <string>
#include <string_view>

namespace afresh {

// Keeps the first and the last `limit` / 2 bytes of a stream of any length.
class BoundedOutput {
 public:
  explicit BoundedOutput(std::size_t limit) : limit_(limit) {}

  void append(std::string_view bytes);

  // Longer than the limit exactly when a line in the middle stands for dropped bytes.
  [[nodiscard]] std::string text() &&;

 private:
  void drop_middle();

  std::size_t limit_;
  std::size_t dropped_ = 0;
  std::string kept_;
};

}  // namespace afresh
