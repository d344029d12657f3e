// Markdown. cmark-gfm finds the list items, and their text is taken from the source as written.

#include <cmark-gfm.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <memory>
#include <optional>
#include <unordered_set>
#include <utility>

#include "common/limits.h"
#include "common/plan/formats.h"
#include "common/sources/selection.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t box_bytes = 3;
constexpr std::string_view block_markers = " \t>-+*.)0123456789";
// cmark's work on every line grows with the depth of the lists that are open.
constexpr std::size_t max_indentation = 400;

constexpr auto field_names =
    std::to_array<std::string_view>({"id", "after", "check", "exec", "group", "gate"});

// As cmark counts them, and from 1.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines{{}};
  while (!text.empty()) {
    const auto end = std::min(text.find_first_of("\r\n"), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  return lines;
}

// cmark's own tasklist extension is not used: it takes an [x] anywhere on the line for a tick,
// misses items inside quotes, and does not say where the box is.
bool starts_with_box(std::string_view text) {
  return text.size() > box_bytes && text[0] == '[' &&
         std::string_view(" xX").find(text[1]) != npos && text[2] == ']' &&
         (text[box_bytes] == ' ' || text[box_bytes] == '\t');
}

// Such as `- [] text`, or a box with a no-break space in or beside it.
bool resembles_an_item(std::string_view line) {
  const auto spaced = replace_all(line, "\u00a0", " ");
  const auto open = spaced.find_first_not_of(block_markers);
  if (open == npos || spaced[open] != '[' || spaced.find_first_of("-+*.)") > open) return false;
  const auto close = spaced.find_first_not_of(" xX", open + 1);
  if (close == npos || spaced[close] != ']' || close - open > box_bytes + 1) return false;
  const auto rest = std::string_view(spaced).substr(close + 1);
  return !trimmed(rest).empty() && rest.find_first_of("([:") != 0;  // Or else it is a link.
}

void require_within_limits(const std::vector<std::string_view>& lines) {
  std::size_t boxes = 0;
  for (std::size_t number = 1; number < lines.size(); ++number) {
    const auto line = lines[number];
    const auto markers = line.substr(0, line.find_first_not_of(block_markers));
    const auto indents = [](char c) { return c == ' ' || c == '\t' || c == '>'; };
    if (!trimmed(line).empty() &&
        std::cmp_greater(std::ranges::count_if(markers, indents), max_indentation)) {
      throw SourceProblem(fmt::format("line {}: it is indented by over {} columns. Nest less.",
                                      number, max_indentation));
    }
    if (starts_with_box(line.substr(markers.size())) && ++boxes > limits::tasks_per_run) {
      throw SourceProblem(fmt::format("line {}: a plan has at most {} items. Split it.", number,
                                      format_count(limits::tasks_per_run)));
    }
  }
}

// The same blocks at the same places, with nothing that opens a link, emphasis or a tag within a
// line. Only blocks matter here, and cmark can take quadratic time over those that never close.
std::string without_inlines(std::string text) {
  constexpr std::string_view space = " \t\r\n";
  bool in_markers = true;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '*' || c == '_') {
      const auto end = std::min(text.find_first_not_of(c, at), text.size());
      if (end < text.size() && space.find(text[end]) == npos)
        text.replace(at, end - at, end - at, 'x');
      at = end - 1;
    } else if (c == '[' || (c == '<' && !in_markers && text[at + 1] != '/')) {
      text[at] = '(';
    }
    in_markers = c == '\r' || c == '\n' || (in_markers && block_markers.find(text[at]) != npos);
  }
  return text;
}

// Less at most `columns` of the indentation and quote marks of what holds it.
std::string_view dedented(std::string_view line, std::size_t columns) {
  return line.substr(std::min({line.find_first_not_of(" \t>"), columns, line.size()}));
}

// What is inside the backticks that the text starts with, or else the text. Empty if backticks
// leave it unclear which part is meant.
std::string_view unquoted(std::string_view text) {
  const auto fence = text.substr(0, text.find_first_not_of('`'));
  if (fence.empty()) return text.find('`') == npos ? text : "";
  const auto close = text.find(fence, fence.size());
  if (close == npos || text.find('`', close + fence.size()) != npos) return {};
  return trimmed(text.substr(fence.size(), close - fence.size()));
}

// A command stands in backticks, with at most a remark in brackets after it. All else is prose,
// which must never reach a shell.
std::string_view command_in(std::string_view text) {
  if (!text.starts_with('`')) return {};
  const auto rest = trimmed(text.substr(text.rfind('`') + 1));
  return rest.empty() || rest == "." || rest.starts_with('(') ? unquoted(text) : "";
}

std::string letters_of(std::string text) {
  std::erase_if(text, [](unsigned char c) { return std::ispunct(c) != 0 || c == ' '; });
  return lower_case(text);
}

std::vector<std::string> names_in(std::string text) {
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == '`' || c == '\t'; }, ' ');
  auto words = split(text, ' ');
  std::erase(words, "");
  return words;
}

class ChecklistReader {
 public:
  explicit ChecklistReader(Plan& plan)
      : plan_(plan), lines_(lines_of(without_byte_order_mark(plan.text))) {}

  void read() {
    require_within_limits(lines_);
    owners_.assign(lines_.size(), nobody);
    const auto blocks = without_inlines(std::string(without_byte_order_mark(plan_.text)));
    const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document(
        cmark_parse_document(blocks.data(), blocks.size(), CMARK_OPT_DEFAULT), cmark_node_free);
    const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(
        cmark_iter_new(document.get()), cmark_iter_free);
    for (auto event = cmark_iter_next(walk.get()); event != CMARK_EVENT_DONE;
         event = cmark_iter_next(walk.get())) {
      auto* node = cmark_iter_get_node(walk.get());
      if (event == CMARK_EVENT_ENTER) {
        enter(node);
      } else if (!open_.empty() && open_.back().node == node) {
        closed_ = open_.back();
        open_.pop_back();
      }
    }
    settle_doubtful_waits();
    gather_text();
  }

 private:
  // A line belongs to an entry, by its index, or to one of these.
  static constexpr std::size_t nobody = npos;
  static constexpr std::size_t taken = npos - 1;

  struct OpenItem {
    cmark_node* node;
    std::size_t entry;
  };

  struct Field {
    cmark_node* item;
    cmark_node* paragraph;
    std::string name;
    std::string value;
    bool capital;  // As a sentence would start.
  };

  struct DoubtfulWait {
    Field field;
    std::size_t entry;
  };

  static std::size_t first_line(cmark_node* node) {
    return static_cast<std::size_t>(cmark_node_get_start_line(node));
  }
  static std::size_t indentation(cmark_node* node) {
    return static_cast<std::size_t>(cmark_node_get_start_column(node) - 1);
  }
  [[nodiscard]] std::size_t last_line(cmark_node* node) const {
    return std::min(static_cast<std::size_t>(cmark_node_get_end_line(node)), lines_.size() - 1);
  }
  [[nodiscard]] std::string_view opening(cmark_node* node) const {
    const auto line = lines_.at(first_line(node));
    return line.substr(std::min(indentation(node), line.size()));
  }

  void give_lines(cmark_node* node, std::size_t owner) {
    for (auto line = first_line(node); line <= last_line(node); ++line) owners_[line] = owner;
  }

  void enter(cmark_node* node) {
    const auto type = cmark_node_get_type(node);
    const bool is_block =
        type == CMARK_NODE_ITEM || type == CMARK_NODE_PARAGRAPH || type == CMARK_NODE_HEADING;
    if (is_block && closed_ && indentation(node) <= indentation(closed_->node)) closed_.reset();
    if (type == CMARK_NODE_PARAGRAPH) look_for_bad_boxes(node);
    if (type == CMARK_NODE_HEADING && open_.empty()) read_heading(node);
    auto* first = type == CMARK_NODE_ITEM ? cmark_node_first_child(node) : nullptr;
    const auto first_type = cmark_node_get_type(first);
    if (first_type != CMARK_NODE_PARAGRAPH && first_type != CMARK_NODE_HEADING) return;
    if (starts_with_box(opening(first))) {
      closed_.reset();
      read_entry(node, first);
    } else if (open_.empty() || cmark_node_parent(cmark_node_parent(node)) == open_.back().node) {
      if (const auto field = field_in(node, first)) read_field(*field);
    }
  }

  void look_for_bad_boxes(cmark_node* paragraph) {
    for (auto line = first_line(paragraph); line <= last_line(paragraph); ++line) {
      if (owners_[line] != taken && resembles_an_item(lines_[line]))
        plan_.note_doubt(line, "this is no item. Start one with `- [ ] `, with plain spaces");
    }
  }

  void read_heading(cmark_node* node) {
    auto text = opening(node);
    text.remove_prefix(std::min(text.find_first_not_of('#'), text.size()));
    plan_.headings.push_back(headline(text, limits::summary_bytes));
    if (plan_.entries.empty()) last_heading_ahead_ = first_line(node);
  }

  void read_entry(cmark_node* item, cmark_node* paragraph) {
    const auto text = opening(paragraph);
    PlanEntry entry{.line = first_line(paragraph),
                    .done = text[1] != ' ',
                    .mark = {static_cast<std::size_t>(text.data() - plan_.text.data()) + 1, 1},
                    .heading = plan_.headings.size() - 1,
                    .title = std::string(trimmed(text.substr(box_bytes)))};
    if (entry.title.empty()) {
      if (last_line(paragraph) == entry.line) return;  // A blank of a template.
      entry.title = trimmed(dedented(lines_[entry.line + 1], indentation(paragraph)));
    }
    if (!open_.empty()) entry.parent = open_.back().entry;
    give_lines(item, plan_.entries.size());
    std::fill(&owners_[first_line(item)], &owners_[entry.line] + 1, taken);
    open_.push_back({item, plan_.entries.size()});
    indentations_.push_back(indentation(paragraph));
    plan_.entries.push_back(std::move(entry));
  }

  // `- name: value`, where the name may be in bold.
  [[nodiscard]] std::optional<Field> field_in(cmark_node* item, cmark_node* paragraph) const {
    const auto text = opening(paragraph);
    const auto colon = text.find(':');
    if (colon == npos) return std::nullopt;
    std::string written(trimmed(text.substr(0, colon)));
    const bool bold_colon = written.starts_with("**") && text.substr(colon).starts_with(":**");
    std::erase(written, '*');
    const auto name = lower_case(written);
    if (std::ranges::count(field_names, name) == 0) return std::nullopt;

    std::string value(trimmed(text.substr(colon + (bold_colon ? 3 : 1))));
    for (auto line = first_line(paragraph) + 1; line <= last_line(paragraph); ++line)
      value += fmt::format(" {}", trimmed(dedented(lines_[line], indentation(paragraph))));
    return Field{item, paragraph, name, std::string(trimmed(value)), name != written};
  }

  void read_field(const Field& field) {
    const auto line = first_line(field.paragraph);
    const auto& name = field.name;
    if (name != "gate" && open_.empty() && !closed_) return;
    auto* block = cmark_node_next(field.paragraph);
    const bool in_block =
        field.value.empty() && cmark_node_get_type(block) == CMARK_NODE_CODE_BLOCK;
    const bool is_command = name == "check" || name == "exec" || name == "gate";
    if (is_command && !in_block && command_in(field.value).empty()) {
      if (name == "gate" || open_.empty() || !entry().done) {
        plan_.note_doubt(
            line, fmt::format("this is read as text. To run it, write - {}: `COMMAND`", name));
      }
    } else if (name != "gate" && closed_) {
      refuse_as_adrift(field, closed_->entry);
    } else if (name == "after") {
      read_wait(field);
    } else {
      give_lines(in_block ? field.item : field.paragraph, taken);
      set_field(line, name, in_block ? code_of(block) : std::string(unquoted(field.value)));
    }
  }

  // It is indented below an entry, but too little for Markdown to make it a part of that.
  void refuse_as_adrift(const Field& field, std::size_t above) {
    if (plan_.entries[above].done) return;
    plan_.note_mistake(
        first_line(field.paragraph),
        fmt::format("this `{}:` is not inside the item of line {}. Indent it by {} spaces.",
                    field.name, plan_.entries[above].line, indentations_[above]));
  }

  void read_wait(const Field& field) {
    if (field.capital && !field.value.starts_with('`')) {
      doubtful_waits_.push_back({field, open_.back().entry});
    } else {
      add_wait(field, entry());
    }
  }

  void add_wait(const Field& field, PlanEntry& waiter) {
    give_lines(field.paragraph, taken);
    std::ranges::move(names_in(field.value), std::back_inserter(waiter.after));
  }

  // "After: fast" is prose, unless something is called "fast".
  void settle_doubtful_waits() {
    if (doubtful_waits_.empty()) return;
    std::unordered_set<std::string> names;
    for (const auto& each : plan_.entries)
      names.insert({letters_of(each.id), letters_of(each.group)});
    names.erase("");
    const auto is_name = [&](const std::string& word) { return names.contains(letters_of(word)); };
    for (const auto& [field, waiter] : doubtful_waits_) {
      if (std::ranges::all_of(names_in(field.value), is_name)) {
        add_wait(field, plan_.entries[waiter]);
      } else if (!plan_.entries[waiter].done) {
        plan_.note_doubt(first_line(field.paragraph),
                         "this is read as text, as it is not a list of ids or groups");
      }
    }
  }

  [[nodiscard]] std::string code_of(cmark_node* block) const {
    const auto fenced = opening(block).starts_with("```") || opening(block).starts_with("~~~");
    const auto first = first_line(block) + (fenced ? 1 : 0);
    const auto count = std::ranges::count(std::string_view(cmark_node_get_literal(block)), '\n');
    std::string code;
    for (auto line = first; line < std::min(first + count, lines_.size()); ++line)
      code += fmt::format("{}\n", dedented(lines_[line], indentation(block)));
    return std::string(trimmed(code));
  }

  PlanEntry& entry() { return plan_.entries[open_.back().entry]; }

  std::string& place_of(std::string_view name) {
    if (name == "gate") return plan_.gates.emplace_back();
    if (name == "id") return entry().id;
    if (name == "check") return entry().check;
    return name == "exec" ? entry().exec : entry().group;
  }

  void set_field(std::size_t line, std::string_view name, std::string value) {
    // What stands under a done item is never run, so it cannot be wrong.
    if (value.empty() && name != "gate" && entry().done) return;
    if (value.empty()) {
      plan_.note_mistake(line, fmt::format("`{0}:` needs one value, as in - {0}: `VALUE`", name));
    } else if (auto& kept = place_of(name); kept.empty()) {
      kept = std::move(value);
    } else {
      plan_.note_mistake(
          line, fmt::format("this item has a second `{}:`. Keep one; && joins commands.", name));
    }
  }

  void gather_text() {
    if (plan_.entries.empty()) return;
    // The heading right above the first entry is that entry's own.
    auto introduction_end = plan_.entries.front().line;
    while (introduction_end > 1 && trimmed(lines_[introduction_end - 1]).empty())
      --introduction_end;
    if (introduction_end == last_heading_ahead_ + 1) --introduction_end;
    for (std::size_t line = 1; line < lines_.size(); ++line) {
      if (const auto owner = owners_[line]; owner < plan_.entries.size()) {
        plan_.entries[owner].details.append(dedented(lines_[line], indentations_[owner])) += '\n';
      } else if (owner == nobody && line < introduction_end) {
        plan_.introduction.append(lines_[line]) += '\n';
      }
    }
    plan_.introduction = std::string(trimmed(plan_.introduction));
    for (auto& each : plan_.entries) {
      each.details.erase(each.details.find_last_not_of(" \t\n") + 1);
      each.details.erase(0, each.details.find_first_not_of('\n'));
    }
  }

  Plan& plan_;
  std::vector<std::string_view> lines_;
  std::vector<std::size_t> owners_;
  std::vector<std::size_t> indentations_;  // Of each entry's text.
  std::vector<OpenItem> open_;
  std::optional<OpenItem> closed_;  // The last entry to end, while all since is indented further.
  std::vector<DoubtfulWait> doubtful_waits_;
  std::size_t last_heading_ahead_ = 0;  // The line of the last heading before the first entry.
};

}  // namespace

void read_checklist(Plan& plan) {
  ChecklistReader(plan).read();
}

}  // namespace afresh
