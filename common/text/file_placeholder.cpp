#include "common/text/file_placeholder.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "common/text/placeholder_sites.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// Steps out of the quotes for a word that brings its own.
std::string outside(Quoting quoting, std::string_view word) {
  if (quoting == Quoting::single_quotes) return fmt::format("'{}'", word);
  if (quoting == Quoting::double_quotes) return fmt::format("\"{}\"", word);
  if (quoting == Quoting::dollar_quotes) return fmt::format("'{}$'", word);
  return std::string(word);
}

// What a shell reads as exactly `text` at a place that is quoted in this way.
std::string literal_in(Quoting quoting, std::string_view text) {
  const auto quoted_if_any = [&](std::string_view special) {
    return text.find_first_of(special) == std::string_view::npos
               ? std::string(text)
               : outside(quoting, shell_quoted(text));
  };
  switch (quoting) {
    case Quoting::bare:
      return shell_quoted(text);
    case Quoting::single_quotes:
      return quoted_if_any("'");
    case Quoting::double_quotes:
      return quoted_if_any("\"$`\\!");
    case Quoting::dollar_quotes:
      return quoted_if_any("'\\");
    case Quoting::here_document:
      return replace_all(replace_all(replace_all(text, "\\", "\\\\"), "$", "\\$"), "`", "\\`");
    case Quoting::literal_here_document:
      break;
  }
  return std::string(text);
}

// Wraps `text` so that it passes unchanged through each of these shells.
std::string literal_through(std::span<const Quoting> quotings, std::string text) {
  for (const auto quoting : std::views::reverse(quotings)) text = literal_in(quoting, text);
  return text;
}

std::string expansion_in(Quoting quoting) {
  // With `:?` a shell that lost the variable, as under sudo, fails and does not act on "".
  auto expansion = fmt::format("${{{}:?}}", file_variable);
  if (quoting == Quoting::literal_here_document) return std::string(file_placeholder);
  if (quoting == Quoting::double_quotes || quoting == Quoting::here_document) return expansion;
  return outside(quoting, fmt::format("\"{}\"", expansion));
}

template <class Replacement>
std::string substituted(const Command& command, Replacement replacement) {
  if (command.file.empty()) return command.text;
  std::string text;
  std::size_t done = 0;
  for (const auto& site : placeholder_sites(command.text)) {
    text.append(command.text, done, site.offset - done).append(replacement(site.quotings));
    done = site.offset + file_placeholder.size();
  }
  return text.append(command.text, done);
}

}  // namespace

std::string file_argument(std::string_view file) {
  // Editors take +N for a line, and compilers @NAME for a file of options.
  const bool like_option = file.find_first_of("-+@") == 0;
  return fmt::format("{}{}", like_option ? "./" : "", file);
}

std::string script_of(const Command& command) {
  return substituted(command, [](std::span<const Quoting> quotings) {
    return literal_through(quotings.first(quotings.size() - 1), expansion_in(quotings.back()));
  });
}

std::string display(const Command& command) {
  return substituted(command, [&](std::span<const Quoting> quotings) {
    return literal_through(quotings, file_argument(command.file));
  });
}

std::string shell_quoted(std::string_view word) {
  const auto plain = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           std::string_view("_-./+:@%").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  return fmt::format("'{}'", replace_all(word, "'", "'\\''"));
}

}  // namespace afresh
