#pragma once

#include <string>
#include <vector>

namespace afresh {

// A short picture of a repository from its files' paths: as many levels as fit, and a count for
// each folder that is not opened.
std::string outline_of(const std::vector<std::string>& paths);

}  // namespace afresh
