#include "worker/sandbox/named_paths.h"

#include <algorithm>
#include <array>
#include <iterator>
#include <set>
#include <string>
#include <utility>

#include "worker/sandbox/file_view.h"
#include "worker/sandbox/places.h"

namespace afresh {
namespace {

constexpr std::string_view blanks = " \t";
constexpr std::string_view operators = "\n;&|()<>`";

constexpr auto before_an_output = std::to_array<std::string_view>({">", "-o", "--output", "tee"});
constexpr auto interpreters = std::to_array<std::string_view>(
    {"sh", "bash", "zsh", "source", "python", "node", "ruby", "perl"});

bool is_among(char c, std::string_view set) {
  return set.find(c) != std::string_view::npos;
}

// Each character of an operator is a word.
std::vector<std::string> unquoted_words(std::string_view command) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (std::size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (c == '\\' && quote != '\'' && i + 1 < command.size()) {
      if (command[++i] != '\n') words.back() += command[i];
    } else if (quote == 0 ? is_among(c, "'\"") : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && is_among(c, operators)) {
      words.insert(words.end(), {std::string(1, c), ""});
    } else if (quote == 0 && is_among(c, blanks)) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

fs::path path_in(std::string word, const Environment& machine) {
  for (const std::string_view home : {"$HOME/", "${HOME}/"}) {
    if (word.starts_with(home)) word.replace(0, home.size(), "~/");
  }
  if (word.find_first_of(std::string_view("$*?[{\0", 6)) != std::string::npos) return {};
  auto path = path_on(machine, word);
  if (std::ranges::count(path, fs::path("..")) > 0) return {};
  path = path.lexically_normal();
  return is_within(path, "/dev") || is_within(path, "/proc") ? fs::path() : path;
}

bool is_interpreter(const std::string& word) {
  const auto name = fs::path(word).filename().string();
  const auto unversioned = name.substr(0, name.find_last_not_of("0123456789.") + 1);
  return word == "." || std::ranges::count(interpreters, unversioned) > 0;
}

}  // namespace

std::vector<fs::path> paths_named_in(std::string_view command, const Environment& machine) {
  std::set<fs::path> named;
  std::set<fs::path> outputs{fs::path()};
  const auto take = [&](const std::vector<std::string>& words) {
    std::string_view before;
    for (const std::string_view word : words) {
      const auto name = word.substr(0, word.find('='));
      const auto value = word.substr(std::min(name.size() + 1, word.size()));
      const auto place_after = [&](std::string_view mark) -> std::set<fs::path>& {
        return std::ranges::count(before_an_output, mark) > 0 ? outputs : named;
      };
      place_after(std::exchange(before, word)).insert(path_in(std::string(word), machine));
      place_after(name).insert(path_in(std::string(value), machine));
    }
  };
  const auto words = unquoted_words(command);
  take(words);
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (words[i - 1].starts_with('-') && words[i - 1].ends_with('c'))
      take(unquoted_words(words[i]));
  }
  std::vector<fs::path> paths;
  std::ranges::set_difference(named, outputs, std::back_inserter(paths));
  return paths;
}

CommandStart start_of(std::string_view command, const Environment& machine) {
  const auto words = unquoted_words(command);
  const auto program = std::ranges::find_if(words, [](const std::string& word) {
    return word.starts_with('/') || word.find('=') == std::string::npos;
  });
  if (program == words.end()) return {};
  const bool has_script = program + 1 != words.end() && is_interpreter(*program);
  return {path_in(*program, machine), has_script ? path_in(program[1], machine) : fs::path()};
}

}  // namespace afresh
