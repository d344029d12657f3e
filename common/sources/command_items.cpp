#include "common/sources/command_items.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <set>
#include <utility>

#include "common/limits.h"
#include "common/sources/diagnostics.h"
#include "common/sources/selection.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t max_line_bytes = 4 * limits::kib;
constexpr std::size_t quoted_bytes = 1000;

[[noreturn]] void refuse(const std::string& command, std::string_view why,
                         std::string_view said = {}) {
  said = trimmed(said);
  throw SourceProblem(fmt::format("`{}` {}{}{}", headline(command, 200), why,
                                  said.empty() ? "" : "\n",
                                  excerpt(without_escapes(said), quoted_bytes)));
}

void require_finished(const std::string& command, const Finished& finished) {
  if (finished.timed_out) refuse(command, "ran past --check-timeout. Raise that.");
}

// git prints "caf\303\251.txt" for a name that is not ASCII.
std::string without_git_quotes(std::string_view line) {
  if (line.size() < 2 || !line.starts_with('"') || !line.ends_with('"')) return std::string(line);
  std::string name;
  for (std::size_t at = 1; at + 1 < line.size(); ++at) {
    if (line[at] != '\\') {
      name += line[at];
      continue;
    }
    const auto code = line.substr(++at, 3);
    unsigned char byte = 0;
    if (std::from_chars(code.begin(), code.end(), byte, 8).ptr == code.end()) {
      name += static_cast<char>(byte);
      at += code.size() - 1;
    } else {
      const auto letter = std::string_view("abtnvfr").find(line[at]);
      name += letter == std::string_view::npos ? line[at] : static_cast<char>('\a' + letter);
    }
  }
  return name;
}

// A tracked file by its own name, however it was spelt. Any other line stays as it is.
std::string subject_of(std::string_view line, const TrackedPaths& paths) {
  if (paths.holds(line)) return std::string(line);
  const auto text = paths.without_root(trimmed(without_escapes(line)));
  auto name = without_git_quotes(text);
  if (name.starts_with("./")) name.erase(0, 2);
  return paths.holds(name) ? name : text;
}

// The DIR of `cd DIR && ...`.
std::string first_folder(std::string_view command) {
  command = trimmed(command);
  if (command.starts_with('(')) command = trimmed(command.substr(1));
  if (!command.starts_with("cd ")) return {};
  std::string folder(trimmed(command.substr(3, command.find_first_of("&;|\n") - 3)));
  std::erase_if(folder, [](char c) { return c == '\'' || c == '"'; });
  return folder;
}

// As many in full as leave room to name the others, or at least to count them.
std::string digest_of(const std::vector<const Diagnostic*>& diagnostics) {
  constexpr std::size_t room = limits::failure_bytes - 64;
  std::size_t whole = 0;
  for (const auto* each : diagnostics) whole += each->text.size() + 1;
  const auto room_in_full = whole <= room ? room : room / 2;
  std::string text;
  for (std::size_t i = 0; i < diagnostics.size(); ++i) {
    const auto& each = *diagnostics[i];
    const bool in_full = i == 0 || text.size() + each.text.size() < room_in_full;
    const auto piece = excerpt(in_full ? each.text : each.headline, room - 1);
    if (text.size() + piece.size() >= room)
      return text + fmt::format("... and {} more", format_count(diagnostics.size() - i));
    text += piece + '\n';
  }
  return std::string(trimmed(text));
}

// A command that passes may still have printed errors, if a pipe lost its status. One that fails
// with nothing worse than warnings fails because of them.
std::vector<Diagnostic> worth_mending(std::vector<Diagnostic> diagnostics, bool passed) {
  std::erase_if(diagnostics, [](const Diagnostic& each) {
    return each.file.empty() && each.severity < Severity::finding;
  });
  const auto least = passed ? Severity::finding : Severity::mention;
  const auto minor = [&](const Diagnostic& each) { return each.severity < least; };
  if (passed || !std::ranges::all_of(diagnostics, minor)) std::erase_if(diagnostics, minor);
  return diagnostics;
}

// grep finds lines, and exits with 0 for that.
void require_no_mentions(const std::string& command, const std::vector<Diagnostic>& diagnostics) {
  const auto mention = std::ranges::find_if(diagnostics, [](const Diagnostic& each) {
    return !each.file.empty() && each.severity == Severity::mention;
  });
  if (mention == diagnostics.end()) return;
  refuse(command,
         "prints FILE:LINE, but exits with 0, so there is no task. If these are errors, have it "
         "fail, as in `! grep -Hn ...`.",
         mention->headline);
}

}  // namespace

std::vector<Item> items_from_lines(const std::string& command, const Printed& printed,
                                   const TrackedPaths& paths) {
  const auto& finished = printed.finished;
  require_finished(command, finished);
  // Half a list is worse than none. grep says that it found nothing with status 1.
  const bool silent = trimmed(finished.output).empty() && trimmed(finished.errors).empty();
  if (finished.exit_code > (silent ? 1 : 0)) {
    refuse(command, fmt::format("failed with status {}. Mend it.", finished.exit_code),
           paths.without_root(finished.errors.empty() ? finished.output : finished.errors));
  }
  const char separator = finished.output.find('\0') == std::string::npos ? '\n' : '\0';
  if (finished.output.size() > limits::listing_bytes ||
      std::cmp_greater(std::ranges::count(finished.output, separator), limits::tasks_per_run)) {
    refuse(command,
           fmt::format("printed over {} lines or {} MiB. Narrow it.",
                       format_count(limits::tasks_per_run), limits::listing_bytes / limits::mib));
  }
  std::vector<Item> items;
  std::set<std::string> seen;
  for (const auto& line : split(without_byte_order_mark(finished.output), separator)) {
    if (line.size() > max_line_bytes) {
      refuse(command, fmt::format("printed a line of over {} bytes. Print one short line a task.",
                                  format_count(max_line_bytes)));
    }
    auto subject = subject_of(line, paths);
    if (!subject.empty() && seen.insert(subject).second) items.push_back({std::move(subject)});
  }
  if (items.empty())
    refuse(command, "printed no line on stdout, so there is no task.", finished.errors);
  return items;
}

ItemList items_from_errors(const std::string& command, const Printed& printed,
                           const TrackedPaths& paths,
                           const std::function<bool(const std::string&)>& wanted, bool first_wave) {
  const auto& finished = printed.finished;
  require_finished(command, finished);
  const auto all = read_diagnostics(finished.output, paths, first_folder(command));
  const auto diagnostics = worth_mending(all, finished.succeeded());
  if (diagnostics.empty() && first_wave) require_no_mentions(command, all);
  if (diagnostics.empty() && !finished.succeeded()) {
    refuse(command,
           fmt::format("failed with status {}, but named no tracked file as FILE:LINE. Mend what "
                       "it says, or have it print errors in that form.",
                       finished.exit_code),
           paths.without_root(finished.output));
  }
  ItemList list;
  std::map<std::string_view, std::vector<const Diagnostic*>> by_file;
  std::vector<const Diagnostic*> astray;
  std::vector<const Diagnostic*> left_out;
  for (const auto& each : diagnostics) {
    if (each.file.empty()) {
      astray.push_back(&each);
    } else if (wanted(each.file)) {
      if (!by_file.contains(each.file)) list.items.push_back({each.file});
      by_file[each.file].push_back(&each);
      ++list.error_count;
    } else {
      left_out.push_back(&each);
    }
  }
  if (list.items.empty() && !astray.empty()) {
    refuse(command,
           "has errors only in files that are not tracked, or that several tracked files could "
           "be. Mend those yourself, or have it print whole paths.",
           digest_of(astray));
  }
  if (list.items.empty() && !left_out.empty() && first_wave) {
    refuse(command,
           "has errors only in files that are excluded, or that the regex does not match, so there "
           "is no task. Narrow it less.",
           digest_of(left_out));
  }
  if (list.items.empty()) list.error_count = static_cast<std::uint32_t>(left_out.size());
  for (auto& item : list.items) item.errors = digest_of(by_file[item.file]);
  return list;
}

}  // namespace afresh
