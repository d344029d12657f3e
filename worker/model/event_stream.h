#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace afresh {

// Splits server-sent events out of bytes that arrive in pieces of any size.
class EventStream {
 public:
  // The data of each event that these bytes complete.
  std::vector<std::string> feed(std::string_view bytes);

  // After the last byte of a whole response: the event that no blank line followed, if any.
  std::vector<std::string> finish() { return feed("\n\n"); }

  // The lines that are no part of the format: all of a body that is not a stream.
  [[nodiscard]] const std::string& other_lines() const { return other_lines_; }

 private:
  void end_line(std::vector<std::string>& events);

  std::string line_;
  std::string data_;
  std::string other_lines_;
  bool after_carriage_return_ = false;
};

}  // namespace afresh
