#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace afresh {

// A key or a preset's name as afresh spells it: in lower case, with - for _.
std::string key_spelling(std::string_view typed);

// The known word that `word` is most likely a slip for, if any is close.
std::optional<std::string> nearest_spelling(const std::string& word,
                                            const std::vector<std::string>& known);

}  // namespace afresh
