#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace afresh {

// The bytes are not a whole, valid message of the expected type.
struct DecodeError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Both exist for each struct that the schemas mark as `root`.
template <class Message>
std::string encode(const Message& message);

// Safe on any bytes: time and memory stay in proportion to their size. Throws DecodeError.
template <class Message>
Message decode(std::string_view bytes);

}  // namespace afresh
