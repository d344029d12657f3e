#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "common/process/process.h"

namespace afresh {

// A line with which an outside agent says that its provider would not serve it.
struct ProviderComplaint {
  std::string line{};
  bool needs_a_person{};  // Logged out, a wrong key or no credit. Otherwise waiting mends it.
};

// Looks at the last lines of both streams, leaving out those that only echo the prompt. Exit codes
// say nothing here: several agents exit with 0 after such an error.
std::optional<ProviderComplaint> find_provider_complaint(const Finished& finished,
                                                         std::string_view prompt);

}  // namespace afresh
