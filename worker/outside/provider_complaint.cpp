#include "worker/outside/provider_complaint.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <regex>
#include <set>
#include <vector>

#include "common/text/text.h"
#include "worker/model/reset_time.h"

namespace afresh {
namespace {

constexpr std::size_t lines_read = 4;
constexpr std::size_t line_bytes = 400;
constexpr std::size_t error_bytes = 1000;
// An agent that printed more than this did some work, and may be quoting its own program.
constexpr std::size_t lines_of_a_bare_error = 2;

struct Wording {
  std::regex of_agents;  // Words that only an agent's program uses.
  std::regex of_anyone;  // Words that count only when little else was printed.
};

// A complaint starts its line, after at most a symbol, a time and "error:".
std::regex at_line_start(std::initializer_list<std::string_view> patterns) {
  return std::regex(fmt::format(R"(^(?:[^ -~]+ )?(?:\[[\d:.TZ -]+\] )?\[?(?:error: )?(?:{}))",
                                fmt::join(patterns, "|")),
                    std::regex::icase);
}

Wording settings_wording() {
  return {at_line_start({
              R"((invalid api key|not logged in|oauth token .{0,20}) ?(·|\.|-) (please run|fix ))",
              R"((your )?credit balance is too low)",
              R"(api error:? \(?40[123]\b)",
              R"(unexpected status 40[123] (unauthorized|payment required|forbidden))",
              R"(please set an auth method)",
              R"(litellm\.(authentication|notfound)error)",
              R"(you exceeded your current quota)",
              R"re((\d{3} )?\{.*"type": ?"(authentication_error|billing_error)")re",
              R"re((api error:? )?(\d{3} )?\{.*"(type|code)": ?"insufficient_quota")re",
          }),
          at_line_start({
              R"((invalid|incorrect|missing) api key( provided\b|[.:!]|$))",
              R"((not logged in|401 unauthorized)([.:!]|$))",
          })};
}

Wording outage_wording() {
  return {at_line_start({
              R"(you('|’| ha)ve (hit|reached) your (\S+ ){0,3}limit)",
              R"(you('|’)re out of (\w+ )?usage)",
              R"((claude( ai)? usage|\d+-hour|weekly) limit reached)",
              R"(api error:? \(?(408|409|429|5\d\d|repeated 529)\b)",
              R"(api error:? \(?(connection error|request timed out|overloaded|rate limit))",
              R"(stream disconnected before completion|exceeded retry limit, last status)",
              R"(unexpected status (429|5\d\d) (too many|internal|bad gateway|service|gateway))",
              R"(litellm\.(ratelimit|apiconnection|internalserver|serviceunavailable)error)",
              R"re((\d{3} )?\{.*"type": ?"(rate_limit_error|overloaded_error)")re",
          }),
          at_line_start({
              R"((429 )?(rate|usage) limit (reached|exceeded)( for\b| ?[.,:;!(|]|$))",
              R"((429 too many requests|503 service unavailable|(529 )?overloaded)([.:!]|$))",
          })};
}

// The last few, in order, that are neither blank nor a line of the prompt.
std::vector<std::string> last_own_lines(std::string_view output,
                                        const std::set<std::string>& prompt) {
  auto lines = split(output, '\n');
  std::erase_if(lines, [&](const std::string& line) {
    return trimmed(line).empty() || prompt.contains(line);
  });
  lines.erase(lines.begin(),
              lines.end() - static_cast<std::ptrdiff_t>(std::min(lines.size(), lines_read)));
  for (auto& line : lines) line = headline(without_escapes(line), line_bytes);
  return lines;
}

// In what is known to be an error, these words mean the same wherever they stand.
constexpr const char* error_of_limits =
    R"(usage.limit|(hit|reached) your (\S+ ){0,3}limit|out of (\w+ )?usage|quota will reset)"
    R"(|exhausted your (daily|capacity)|retry in \d)";
constexpr const char* error_of_settings =
    R"(\b40[123]\b|unauthori[sz]ed|authenticat|not logged in|(sign|log) ?in again|/login\b)"
    R"(|api.?key|auth method|credentials|credit balance|insufficient.(quota|credit|balance))"
    R"(|billing|quota exceeded\. check|model.{0,80}(not.?found|not exist|not supported))"
    R"(|notfounderror|provider not provided|no providers? (found|available))";
constexpr const char* error_of_outages =
    R"(\b(408|429|50[0234]|529)\b|rate.?limit|too many requests|overloaded|high demand|at capacity)"
    R"(|resource.exhausted|quota|unavailable|internal.?server|bad gateway|timed out|timeout)"
    R"(|connection ?(error|refused|reset|failed)|unable to connect|stream disconnected|fetch failed)"
    R"(|error sending request|econnre|enotfound|eai_again|network error)";

TalkEnd refusal(std::string why) {
  return {.ending = TalkEnding::refused, .why = std::move(why)};
}

TalkEnd outage(const std::string& why) {
  return {.ending = TalkEnding::outage, .why = why, .retry_after = wait_named_in(why)};
}

}  // namespace

TalkEnd end_for_error(std::string_view message, std::uint64_t status) {
  static const std::regex limits(error_of_limits, std::regex::icase);
  static const std::regex settings(error_of_settings, std::regex::icase);
  static const std::regex outages(error_of_outages, std::regex::icase);
  static const std::regex addresses(R"(https?://\S+)");
  const auto text = excerpt(trimmed(message), error_bytes);
  // A provider's advice often links to its page on billing or on keys.
  const auto words = std::regex_replace(text, addresses, "");
  if (std::regex_search(words, limits) || status == 408 || status >= 500) return outage(text);
  if ((status >= 401 && status <= 404) || std::regex_search(words, settings)) return refusal(text);
  if (status == 429 || std::regex_search(words, outages)) return outage(text);
  return {.ending = TalkEnding::fault, .why = "The agent failed: " + text};
}

std::optional<TalkEnd> find_provider_complaint(const Finished& finished, std::string_view prompt) {
  const auto asked = split(prompt, '\n');
  const std::set<std::string> echoes(asked.begin(), asked.end());
  auto last_lines = last_own_lines(finished.output, echoes);
  std::ranges::move(last_own_lines(finished.errors, echoes), std::back_inserter(last_lines));
  const bool bare = last_lines.size() <= lines_of_a_bare_error;
  for (const bool needs_a_person : {true, false}) {
    const auto wording = needs_a_person ? settings_wording() : outage_wording();
    for (const auto& line : last_lines) {
      if (std::regex_search(line, wording.of_agents) ||
          (bare && std::regex_search(line, wording.of_anyone))) {
        return needs_a_person ? refusal(line) : outage(line);
      }
    }
  }
  return std::nullopt;
}

}  // namespace afresh
