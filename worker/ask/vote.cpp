#include "worker/ask/vote.h"

#include <algorithm>

#include "common/text/lines.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// With the next one, if it only leads up to that.
std::string first_paragraph(std::string text) {
  for (auto end = text.find("\n\n"); end != std::string::npos;
       end = text.find("\n\n", text.find_first_not_of(" \t\r\n", end))) {
    if (!trimmed(std::string_view(text).substr(0, end)).ends_with(':')) return text.substr(0, end);
  }
  return text;
}

std::string ballot_of(std::string_view conclusion) {
  const auto words = bare_words(first_paragraph(replace_all(plain_lines(conclusion), "**", "")));
  std::string ballot;
  for (const auto& word : words) {
    // "A" alone is an answer to a question of choice.
    const bool article = word == "the" || word == "a" || word == "an";
    if (!article || !ballot.empty() || words.size() == 1) ballot += word + " ";
  }
  return ballot.empty() ? std::string(conclusion) : ballot;
}

// Markdown's bold may close after the colon or at the end of the line.
std::string_view without_bold(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with("** ") || text.starts_with("**\n")) return trimmed(text.substr(2));
  if (text.ends_with("**") && text.find("**") == text.size() - 2) text.remove_suffix(2);
  return text;
}

}  // namespace

std::string conclusion_of(std::string_view reply) {
  reply = trimmed(reply);
  const auto lower = lower_case(reply);
  std::size_t after_mark = 0;
  for (const std::string_view mark : {"answer:", "answer**:"}) {
    if (const auto at = lower.rfind(mark); at != std::string::npos)
      after_mark = std::max(after_mark, at + mark.size());
  }
  if (after_mark > 0) return std::string(without_bold(reply.substr(after_mark)));
  const auto last_line = reply.rfind('\n') + 1;
  constexpr std::string_view phrase = "the answer is ";
  const auto at = lower.find(phrase, last_line);
  return std::string(
      trimmed(reply.substr(at == std::string::npos ? last_line : at + phrase.size())));
}

Majority majority_of(const std::vector<std::string>& conclusions) {
  std::vector<std::string> ballots;
  ballots.reserve(conclusions.size());
  for (const auto& conclusion : conclusions) ballots.push_back(ballot_of(conclusion));
  Majority best;
  for (std::size_t n = 0; n < ballots.size(); ++n) {
    const auto votes = static_cast<std::size_t>(std::ranges::count(ballots, ballots[n]));
    if (!ballots[n].empty() && votes > best.votes) best = {conclusions[n], votes};
  }
  return best;
}

}  // namespace afresh
