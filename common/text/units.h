#pragma once
// Quantities as people read them.

#include <string>

#include "schemas/ids.h"

namespace afresh {

std::string format_duration(Duration duration);  // 1h30m, 45s, 200ms
std::string format_count(std::uint64_t count);   // 1,234,567
std::string format_usd(std::uint64_t micro_usd);
std::string counted(std::uint64_t count, std::string_view noun);  // 1 task, 2 tasks

std::string short_hash(const CommitId& commit);

}  // namespace afresh
