#pragma once

#include <stdexcept>

namespace afresh {

// A tool call was not carried out. The text tells the model why, and what to do instead.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace afresh
