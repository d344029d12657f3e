#include "common/text/units.h"

#include <fmt/format.h>

namespace afresh {

std::string format_duration(Duration duration) {
  if (duration < std::chrono::seconds(1)) return fmt::format("{}ms", duration.count());
  const std::chrono::hh_mm_ss parts(duration);
  std::string text;
  if (parts.hours().count() > 0) text += fmt::format("{}h", parts.hours().count());
  if (parts.minutes().count() > 0) text += fmt::format("{}m", parts.minutes().count());
  if (parts.seconds().count() > 0) text += fmt::format("{}s", parts.seconds().count());
  return text;
}

std::string format_count(std::uint64_t count) {
  return fmt::format("{}", fmt::group_digits(count));
}

std::string format_usd(std::uint64_t micro_usd) {
  const bool under_a_cent = micro_usd > 0 && micro_usd < 10'000;
  return fmt::format("${:.{}f}", static_cast<double>(micro_usd) / 1e6, under_a_cent ? 4 : 2);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string short_hash(const CommitId& commit) {
  return commit.text.substr(0, 8);
}

}  // namespace afresh
