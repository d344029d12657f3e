#include "worker/model/reset_time.h"

#include <algorithm>
#include <chrono>
#include <regex>
#include <string>

#include "common/text/lines.h"

namespace afresh {
namespace {

constexpr double minute = 60;
constexpr double hour = 60 * minute;
constexpr double day = 24 * hour;
constexpr double longest_wait = 31 * day;
// std::regex recurses, and no complaint is longer.
constexpr std::size_t bytes_read = 1000;

Duration as_wait(double seconds) {
  return std::chrono::ceil<Duration>(
      std::chrono::duration<double>(std::clamp(seconds, 0.0, longest_wait)));
}

double seconds_in(const std::string& unit) {
  if (unit == "ms" || unit.starts_with("milli")) return 0.001;
  if (unit.starts_with('d')) return day;
  if (unit.starts_with('h')) return hour;
  return unit.starts_with('m') ? minute : 1;
}

double span_at_start(std::string text) {
  static const std::regex part(R"(^(?:[ ,]|and )*(\d{1,9}(?:\.\d{1,12})?) ?([dhms][a-z]*))");
  double seconds = 0;
  for (std::smatch found; std::regex_search(text, found, part); text = found.suffix()) {
    seconds += std::stod(found[1]) * seconds_in(found[2]);
  }
  return seconds;
}

Duration wait_for_clock(const std::smatch& found, std::time_t now) {
  constexpr std::string_view months = "janfebmaraprmayjunjulaugsepoctnovdec";
  std::tm when{};
  localtime_r(&now, &when);
  const bool dated = found[1].matched;
  if (dated) {
    when.tm_mon = static_cast<int>(months.find(found[1].str()) / 3);
    when.tm_mday = std::stoi(found[2]);
  }
  when.tm_hour = (std::stoi(found[3]) % 12) + (found[5] == "pm" ? 12 : 0);
  when.tm_min = found[4].matched ? std::stoi(found[4]) : 0;
  when.tm_sec = 59;  // Its seconds were cut off.
  const auto seconds_until = [now](std::tm time) {
    time.tm_isdst = -1;
    return std::difftime(std::mktime(&time), now);
  };
  // A time that has only just passed does not mean the next day or year.
  if (seconds_until(when) < (dated ? -longest_wait : -hour))
    ++(dated ? when.tm_year : when.tm_mday);
  return as_wait(seconds_until(when));
}

}  // namespace

Duration wait_named_in(std::string_view complaint, std::time_t now) {
  const auto text = lower_case(complaint.substr(0, bytes_read));
  static const std::regex stamp(R"(limit reached\|(\d{10})\b)");
  static const std::regex span(R"((?:again|retry|resets?) (?:in|after) )");
  static const std::regex clock(
      R"((?:again|resets?) (?:at |on )?(?:(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* )"
      R"((\d\d?)[a-z]*,? (?:\d{4},? )?(?:at )?)?(\d\d?)(?::(\d\d))? ?([ap]m))");
  std::smatch found;
  if (std::regex_search(text, found, stamp)) return wait_until(std::stod(found[1]), now);
  if (std::regex_search(text, found, span)) return as_wait(span_at_start(found.suffix()));
  if (std::regex_search(text, found, clock)) return wait_for_clock(found, now);
  return {};
}

Duration wait_until(double unix_seconds, std::time_t now) {
  return as_wait(unix_seconds - static_cast<double>(now));
}

}  // namespace afresh
