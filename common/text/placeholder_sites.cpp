#include "common/text/placeholder_sites.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

namespace afresh {
namespace {

constexpr auto npos = std::string_view::npos;
// Bounds the recursion. No script that a person wrote comes near it.
constexpr int max_nesting = 32;

bool is_one_of(char c, std::string_view set) {
  return set.find(c) != npos;
}

// Follows the words of one simple command, to tell which of them a shell will read as a script.
class ScriptSpotter {
 public:
  bool is_script(std::string_view word) {
    constexpr std::array<std::string_view, 6> shells{"sh", "bash", "dash", "ash", "ksh", "zsh"};
    if (evaluated_) return true;
    if (std::exchange(option_has_value_, false)) return false;
    if (in_shell_options_ && (word.starts_with('-') || word.starts_with('+'))) {
      if (word.starts_with("--")) return false;
      script_follows_ = script_follows_ || is_one_of('c', word);
      option_has_value_ = is_one_of(word.back(), "oO");
      return false;
    }
    evaluated_ = std::exchange(first_, false) && word == "eval";
    in_shell_options_ = std::ranges::count(shells, word.substr(word.rfind('/') + 1)) > 0;
    return std::exchange(script_follows_, false);
  }

 private:
  bool first_ = true;
  bool evaluated_ = false;
  bool in_shell_options_ = false;
  bool option_has_value_ = false;
  bool script_follows_ = false;
};

struct Word {
  std::string text{};                              // With the quotes taken off.
  std::map<std::size_t, PlaceholderSite> sites{};  // By their offsets in `text`.
  bool quoted{};
};

// NOLINTBEGIN(misc-no-recursion): the grammar is recursive, and max_nesting bounds it.
class Scanner {
 public:
  Scanner(std::string_view script, int nesting) : script_(script), nesting_(nesting) {}

  std::vector<PlaceholderSite> scan() && {
    read_commands('\0');
    std::ranges::sort(sites_, {}, &PlaceholderSite::offset);
    return std::move(sites_);
  }

 private:
  [[nodiscard]] bool more() const { return at_ < script_.size(); }
  [[nodiscard]] bool sees(std::string_view text) const {
    return script_.substr(at_).starts_with(text);
  }
  [[nodiscard]] std::size_t line_end(std::size_t from) const {
    return std::min(script_.find('\n', from), script_.size());
  }

  bool take(std::string_view text) {
    if (!sees(text)) return false;
    at_ += text.size();
    return true;
  }

  void read_commands(char closer) {
    if (nesting_ >= max_nesting) return;
    ++nesting_;
    ScriptSpotter spotter;
    while (more() && !take({&closer, 1})) {
      if (take(" ") || take("\t") || take("\\\n") || take("<<<")) continue;
      if (sees("#")) {
        at_ = line_end(at_);
      } else if (take("<<")) {
        read_delimiter(closer);
      } else if (is_one_of(script_[at_], "\n;&|()<>")) {
        const char sign = script_[at_++];
        if (sign == '(') read_commands(')');
        if (sign == '\n') read_here_documents();
        spotter = {};
      } else {
        auto word = read_word(closer);
        if (spotter.is_script(word.text)) read_as_script(word);
        keep_sites(word);
      }
    }
    --nesting_;
  }

  Word read_word(char closer) {
    Word word;
    while (more() && script_[at_] != closer && !is_one_of(script_[at_], " \t\n;&|()<>")) {
      if (take("'")) {
        read_quoted(word, Quoting::single_quotes, "'");
      } else if (take("$'")) {
        read_quoted(word, Quoting::dollar_quotes, "'");
      } else if (take("\"")) {
        read_quoted(word, Quoting::double_quotes, "\"");
      } else {
        read_piece(word, Quoting::bare);
      }
    }
    return word;
  }

  void read_quoted(Word& word, Quoting quoting, std::string_view closer) {
    word.quoted = true;
    while (more() && !take(closer)) read_piece(word, quoting);
  }

  // One character, escape, placeholder or substitution.
  void read_piece(Word& word, Quoting quoting) {
    const bool escapes =
        quoting != Quoting::single_quotes && quoting != Quoting::literal_here_document;
    const bool expands = escapes && quoting != Quoting::dollar_quotes;
    if (sees(file_placeholder)) {
      word.sites[word.text.size()] = {at_, {quoting}};
      word.text += file_placeholder;
      at_ += file_placeholder.size();
    } else if (escapes && take("\\")) {
      read_escaped(word, quoting);
    } else if (expands && take("$(")) {
      read_commands(')');
    } else if (expands && take("`")) {
      read_commands('`');
    } else if (expands && take("${")) {
      word.text += "${";
    } else {
      word.text += script_[at_++];
    }
  }

  void read_escaped(Word& word, Quoting quoting) {
    word.quoted = true;
    if (!more() || take("\n")) return;
    const char c = script_[at_++];
    const auto* const special = quoting == Quoting::dollar_quotes ? "'\"\\" : "$`\"\\";
    if (quoting != Quoting::bare && !is_one_of(c, special)) word.text += '\\';
    word.text += c;
  }

  void read_as_script(Word& word) const {
    if (word.sites.empty()) return;
    std::map<std::size_t, PlaceholderSite> nested;
    for (const auto& inner : Scanner(word.text, nesting_).scan()) {
      auto outer = word.sites.extract(inner.offset);
      if (!outer) continue;
      auto& quotings = outer.mapped().quotings;
      quotings.insert(quotings.end(), inner.quotings.begin(), inner.quotings.end());
      nested.insert(std::move(outer));
    }
    word.sites = std::move(nested);
  }

  void keep_sites(const Word& word) {
    for (const auto& [offset, site] : word.sites) sites_.push_back(site);
  }

  void read_delimiter(char closer) {
    take("-");
    at_ = std::min(script_.find_first_not_of(" \t", at_), script_.size());
    auto delimiter = read_word(closer);
    delimiters_.push_back(std::move(delimiter));
  }

  void read_here_documents() {
    for (const auto& delimiter : std::exchange(delimiters_, {})) {
      const auto end = find_line(delimiter.text);
      if (end == npos) continue;  // It was a shift, as in $((1 << 2)).
      const auto quoting =
          delimiter.quoted ? Quoting::literal_here_document : Quoting::here_document;
      Word body;
      while (at_ < end) read_piece(body, quoting);
      keep_sites(body);
      at_ = std::min(line_end(at_) + 1, script_.size());
    }
  }

  [[nodiscard]] std::size_t find_line(std::string_view text) const {
    for (auto start = at_; start < script_.size(); start = line_end(start) + 1) {
      const auto first = std::min(script_.find_first_not_of('\t', start), script_.size());
      if (script_.substr(first, line_end(first) - first) == text) return start;
    }
    return npos;
  }

  std::string_view script_;
  int nesting_;
  std::size_t at_ = 0;
  std::vector<Word> delimiters_;  // Of here-documents that start on the next line.
  std::vector<PlaceholderSite> sites_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<PlaceholderSite> placeholder_sites(std::string_view script) {
  return Scanner(script, 0).scan();
}

}  // namespace afresh
