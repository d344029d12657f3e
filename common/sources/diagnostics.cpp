#include "common/sources/diagnostics.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>
#include <set>
#include <utility>

#include "common/text/lines.h"
#include "common/text/text.h"

namespace afresh {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::string_view digits = "0123456789";

constexpr std::size_t max_line_bytes = 1000;
constexpr std::size_t max_text_bytes = 2000;
// A file's own name may hold what looks like a line number.
constexpr int max_readings_of_a_line = 4;

struct SeverityWord {
  std::string_view word;
  Severity severity;
};

constexpr auto severity_words = std::to_array<SeverityWord>({{"error", Severity::error},
                                                             {"fatal", Severity::error},
                                                             {"warning", Severity::warning},
                                                             {"warn", Severity::warning},
                                                             {"note", Severity::note},
                                                             {"help", Severity::note},
                                                             {"hint", Severity::note},
                                                             {"info", Severity::note},
                                                             {"information", Severity::note},
                                                             {"remark", Severity::note}});

// What Maven, sbt, Ant, Kotlin, Bazel and Go put before the path.
constexpr auto tags = std::to_array<SeverityWord>({{"[error] ", Severity::error},
                                                   {"[warning] ", Severity::warning},
                                                   {"[warn] ", Severity::warning},
                                                   {"[info] ", Severity::note},
                                                   {"[javac] ", Severity::mention},
                                                   {"e: ", Severity::error},
                                                   {"w: ", Severity::warning},
                                                   {"error: ", Severity::error},
                                                   {"warning: ", Severity::warning},
                                                   {"vet: ", Severity::finding},
                                                   {"/usr/bin/ld: ", Severity::error}});

// Several times for each line of a long log, which rules out the cost of a locale.
bool same_but_for_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(
      a, b, [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); });
}

bool skip(std::string_view& input, std::string_view prefix) {
  if (!same_but_for_case(input.substr(0, prefix.size()), prefix)) return false;
  input.remove_prefix(prefix.size());
  return true;
}

bool skip_any(std::string_view& text, std::string_view characters) {
  const auto count = std::min(text.find_first_not_of(characters), text.size());
  text.remove_prefix(count);
  return count > 0;
}

// Go's "error is not a type" is a message that only starts like a severity, and is an error too.
std::optional<Severity> severity_named(std::string_view message) {
  skip_any(message, " -");
  const auto word = message.substr(0, message.find_first_of(":[ "));
  for (const auto& each : severity_words) {
    if (!same_but_for_case(word, each.word)) continue;
    const auto rest = message.substr(word.size());
    // A lesser word must be set off, as in "note:", "warning[x]", "warning CS01:" or eslint's
    // table.
    const bool set_off =
        !rest.starts_with(' ') || rest.starts_with("  ") || rest.find(':') < rest.find(' ', 1);
    if (set_off || each.severity == Severity::error) return each.severity;
  }
  return std::nullopt;
}

struct Place {
  std::string file{};  // Empty if it is not tracked.
  bool has_column{};
  std::string_view message{};
};

// Reads `:3:`, `:3:5`, `(3,5):` or `:[3,5]`.
std::optional<Place> position_at(std::string_view rest) {
  Place place;
  const bool bracketed = skip(rest, "(") || skip(rest, ":[");
  if (!bracketed) skip(rest, ":");
  if (!skip_any(rest, digits)) return std::nullopt;
  if (auto more = rest; skip(more, bracketed ? "," : ":") && skip_any(more, digits)) {
    place.has_column = true;
    rest = more;
    skip_any(rest, bracketed ? "0123456789," : "0123456789-");  // Where it ends.
  }
  if (bracketed && !skip(rest, "):") && !skip(rest, "]")) return std::nullopt;
  const bool ends = rest.empty() || skip(rest, ":") || rest == ",";
  if (!ends && !bracketed && !place.has_column) return std::nullopt;
  place.message = rest;
  return place;
}

class DiagnosticReader {
 public:
  DiagnosticReader(const TrackedPaths& paths, std::string folder)
      : paths_(paths), folders_{std::move(folder)} {}

  void read(std::string_view line) {
    if (trimmed(line).empty()) {
      close();
    } else if (!read_folder(line) && !read_inclusion(line) && !read_arrow(line) &&
               !read_table_row(line) && !read_place(line)) {
      read_other(line);
    }
    previous_ = line;
  }

  std::vector<Diagnostic> finish() && {
    close();
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::string resolve(std::string_view path) const {
    skip(path, "file://");
    return paths_.resolve(path, folders_.back());
  }

  [[nodiscard]] std::optional<Place> place_in(std::string_view line) const {
    std::optional<Place> first;
    int readings = 0;
    for (auto at = line.find_first_of(":(", 1); at != npos && readings < max_readings_of_a_line;
         at = line.find_first_of(":(", at + 1)) {
      auto place = position_at(line.substr(at));
      if (!place) continue;
      ++readings;
      place->file = resolve(line.substr(0, at));
      if (!place->file.empty()) return place;
      const bool quoted_source = line.find(" | ") < at;
      if (!first && !quoted_source) first = place;
    }
    return first;
  }

  // make[1]: Entering directory '/clone/lib'
  bool read_folder(std::string_view line) {
    constexpr std::string_view entering = ": Entering directory ";
    const auto tool_end = line.find(':');
    if (tool_end == npos) return false;
    auto rest = line.substr(tool_end);
    if (skip(rest, entering) && rest.size() >= 2) {
      folders_.emplace_back(rest.substr(1, rest.size() - 2));
      return true;
    }
    if (!rest.starts_with(": Leaving directory ")) return false;
    if (folders_.size() > 1) folders_.pop_back();
    return true;
  }

  // Clang names the includers from the outside in. GCC names them from the inside out, and starts
  // only the first line in full.
  bool read_inclusion(std::string_view line) {
    const bool in_full = skip(line, "In file included from ");
    if (!in_full && !(previous_.ends_with(',') && skip(line, "                 from ")))
      return false;
    if (in_full && !previous_.starts_with("In file included from ")) includer_.clear();
    const auto place = place_in(line);
    if (place && !place->file.empty() && (in_full || includer_.empty())) includer_ = place->file;
    return true;
  }

  // rustc and ruff put the place on the line after the message.
  bool read_arrow(std::string_view line) {
    auto rest = trimmed(line);
    if (!skip(rest, "--> ")) return false;
    const auto place = place_in(rest);
    if (!place) return false;
    const auto severity = severity_named(previous_).value_or(Severity::finding);
    if (severity == Severity::note) {
      add_note(line, place->file);
    } else {
      open({severity, place->file, fmt::format("{}: {}", rest, previous_),
            fmt::format("{}\n{}", previous_, line)});
    }
    return true;
  }

  // eslint puts a file on a line of its own, and `  3:5  error  text` below it.
  bool read_table_row(std::string_view line) {
    auto rest = line;
    if (!skip_any(rest, " ") || !skip_any(rest, digits) || !skip(rest, ":") ||
        !skip_any(rest, digits) || !rest.starts_with(' ')) {
      return false;
    }
    auto row = fmt::format("{}:{}", table_heading_, trimmed(line));
    open({severity_named(rest).value_or(Severity::error), resolve(table_heading_), row, row});
    return true;
  }

  bool read_place(std::string_view line) {
    auto rest = trimmed(line);
    const auto* tag =
        std::ranges::find_if(tags, [&](const auto& each) { return skip(rest, each.word); });
    const auto place = place_in(trimmed(rest));
    if (!place) return false;
    auto severity = severity_named(place->message);
    if (!severity && tag != tags.end()) severity = tag->severity;
    if (!severity && place->file.empty()) return false;

    if (!severity && place->message.starts_with("   ")) {
      // GCC's "required from here", which comes before the error.
      if (instantiator_.empty()) instantiator_ = place->file;
      if (lead_in_.size() < max_text_bytes / 2) lead_in_ += fmt::format("{}\n", line);
    } else if (severity == Severity::note || (!severity && open_ && line.starts_with('\t'))) {
      add_note(line, place->file);
    } else {
      open({severity.value_or(place->has_column ? Severity::finding : Severity::mention),
            place->file, std::string(trimmed(line)), std::string(line)});
    }
    return true;
  }

  void read_other(std::string_view line) {
    const bool indented = line.starts_with(' ') || line.starts_with('\t');
    if (!indented) table_heading_ = line;
    if (!lead_in_.empty()) return;
    auto rest = line;
    const bool marks =
        skip(rest, "^") || (skip_any(rest, digits) && trimmed(rest).starts_with('|'));
    if (!indented && !marks && severity_named(line) != Severity::note) {
      if (open_ && open_->text.ends_with(previous_)) unindented_ = line;
      return;
    }
    // javac quotes a line as it stands, and only the caret below tells it from a build tool's own.
    if (unindented_.data() == previous_.data()) add_note(unindented_, "");
    add_note(line, "");
  }

  void open(Diagnostic diagnostic) {
    close();
    if (diagnostic.file.empty()) diagnostic.file = instantiator_;
    diagnostic.text.insert(0, lead_in_);
    last_resort_ = std::exchange(includer_, {});
    instantiator_.clear();
    lead_in_.clear();
    if (diagnostic.severity != Severity::note) open_ = std::move(diagnostic);
  }

  void add_note(std::string_view line, const std::string& file) {
    if (!file.empty()) includer_.clear();  // That chain led to this note.
    if (!open_) return;
    if (open_->file.empty()) open_->file = file;
    if (open_->text.size() < max_text_bytes) open_->text += fmt::format("\n{}", line);
  }

  void close() {
    if (!open_) return;
    auto diagnostic = std::move(*open_);
    open_.reset();
    if (diagnostic.file.empty()) diagnostic.file = last_resort_;
    diagnostic.headline = paths_.without_root(diagnostic.headline);
    diagnostic.text = paths_.without_root(diagnostic.text);
    // An error in a header comes once for each file that includes it.
    if (seen_.emplace(diagnostic.file, diagnostic.headline).second)
      found_.push_back(std::move(diagnostic));
  }

  const TrackedPaths& paths_;
  std::vector<std::string> folders_;
  std::string_view previous_;
  std::string_view table_heading_;
  std::string_view unindented_;  // The last such line that came right after a diagnostic.

  // What was said ahead of the next diagnostic.
  std::string lead_in_;
  std::string instantiator_;
  std::string includer_;

  std::optional<Diagnostic> open_;
  std::string last_resort_;  // Its includer.

  std::set<std::pair<std::string, std::string>> seen_;
  std::vector<Diagnostic> found_;
};

}  // namespace

std::vector<Diagnostic> read_diagnostics(std::string_view output, const TrackedPaths& paths,
                                         std::string folder) {
  const auto plain = without_escapes(without_byte_order_mark(output));
  DiagnosticReader reader(paths, std::move(folder));
  for (std::string_view rest = plain; !rest.empty();) {
    const auto end = std::min(rest.find_first_of("\r\n"), rest.size());
    reader.read(rest.substr(0, std::min(end, max_line_bytes)));
    rest.remove_prefix(end);
    skip(rest, "\r");
    skip(rest, "\n");
  }
  return std::move(reader).finish();
}

}  // namespace afresh
