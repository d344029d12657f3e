#pragma once

#include <optional>
#include <string>
#include <vector>

namespace afresh {

// The known word that `word` is most likely a slip for, if any is close.
std::optional<std::string> nearest_spelling(const std::string& word,
                                            const std::vector<std::string>& known);

}  // namespace afresh
