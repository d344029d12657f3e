// prd.json. Each Ralph loop spells it a little differently, so names are compared without their
// case, `_` and `-`, and the common synonyms are known.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "common/limits.h"
#include "common/plan/formats.h"
#include "common/sources/selection.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

using Json = nlohmann::json;
using Names = std::initializer_list<std::string_view>;

constexpr int max_depth = 100;

std::string plain_name(std::string name) {
  std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return lower_case(name);
}

// The member with the first of these names that there is, or else the end.
Json::iterator find_member(Json& object, Names names) {
  for (const auto name : names) {
    for (auto each = object.begin(); each != object.end(); ++each) {
      if (plain_name(each.key()) == name) return each;
    }
  }
  return object.end();
}

// Removes it, so that what is left can be shown to the agent. Null if there is none.
Json take(Json& object, Names names) {
  const auto found = find_member(object, names);
  if (found == object.end()) return {};
  Json value = std::move(*found);
  object.erase(found);
  return value;
}

std::string text_of(const Json& value) {
  if (value.is_string()) return std::string(trimmed(value.get_ref<const std::string&>()));
  return value.empty() ? "" : value.dump();
}

constexpr double last_priority = std::numeric_limits<int>::max();

// Empty if it cannot be told.
std::optional<double> priority_of(const Json& value) {
  if (value.is_number()) return value.get<double>();
  static const std::map<std::string, double> words{
      {"", last_priority}, {"blocker", 0}, {"urgent", 0}, {"highest", 0}, {"critical", 0},
      {"high", 1},         {"medium", 2},  {"normal", 2}, {"low", 3},     {"lowest", 4}};
  const auto text = plain_name(text_of(value));
  if (const auto word = words.find(text); word != words.end()) return word->second;
  int number = 0;
  const auto* start = text.data() + (text.starts_with('p') ? 1 : 0);
  if (std::from_chars(start, text.data() + text.size(), number).ec != std::errc{})
    return std::nullopt;
  return number;
}

// Of a status, or of a member that is true or false.
bool means_done(std::string_view word) {
  return word == "done" || word == "complete" || word == "completed" || word == "passed";
}

struct StoryPlace {
  std::size_t line{};
  ByteRange object{};
  ByteRange passes{};
  std::string passes_name{};  // `passes`, or what stands in for it.
};

// Finds the stories in a text that is valid JSON, since the library keeps no positions.
class StoryFinder {
 public:
  // `list` is the root's member that holds them. Empty if the root itself does.
  StoryFinder(std::string_view text, std::string list)
      : text_(text), list_(std::move(list)), story_depth_(list_.empty() ? 2 : 3) {}

  std::vector<StoryPlace> find() && {
    for (; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == '\n') ++line_;
      if (between_stories() && std::string_view("{,] \t\r\n").find(c) == std::string_view::npos) {
        throw SourceProblem(fmt::format(
            R"(line {}: a story is an object, like {{"title": "...", "passes": false}}.)", line_));
      }
      if (c == '"') read_string();
      if (c == '{' || c == '[') enter();
      if (c == '}' || c == ']') leave();
      if (c == ':') read_member();
    }
    return std::move(places_);
  }

 private:
  [[nodiscard]] bool in_story() const {
    return depth_ == story_depth_ && (list_.empty() || in_list_);
  }

  [[nodiscard]] bool between_stories() const {
    return depth_ == story_depth_ - 1 && (list_.empty() || in_list_);
  }

  void read_string() {
    const auto start = at_++;
    while (text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
    string_ = text_.substr(start, at_ + 1 - start);
  }

  void enter() {
    ++depth_;
    if (in_story()) places_.push_back({line_, {at_, 0}, {at_ + 1, 0}});
  }

  void leave() {
    if (in_story()) places_.back().object.size = at_ + 1 - places_.back().object.offset;
    --depth_;
  }

  // Of members with one name, the last counts.
  void read_member() {
    if (depth_ != 1 && !in_story()) return;
    const auto name = Json::parse(string_).get<std::string>();
    if (depth_ == 1) {
      in_list_ = name == list_;
      if (in_list_) places_.clear();
      return;
    }
    const auto start = text_.find_first_not_of(" \t\r\n", at_ + 1);
    const auto value = text_.substr(start, text_.find_first_of(",} \t\r\n", start) - start);
    auto& place = places_.back();
    const auto plain = plain_name(name);
    const bool stands_in =
        means_done(plain) && (value == "true" || value == "false") && place.passes_name != "passes";
    if (plain != "passes" && !stands_in) return;
    place.passes = {start, value.size()};
    place.passes_name = plain;
  }

  std::string_view text_;
  std::string list_;
  int story_depth_;
  std::size_t at_ = 0;
  std::size_t line_ = 1;
  int depth_ = 0;
  bool in_list_ = false;
  std::string_view string_;
  std::vector<StoryPlace> places_;
};

// Before parsing, which takes 40 times the size of a text that only nests.
void require_shallow(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '"') quoted = !quoted;
    if (quoted) {
      if (c == '\\') ++at;
    } else if (c == '}' || c == ']') {
      --depth;
    } else if ((c == '{' || c == '[') && ++depth > max_depth) {
      throw SourceProblem(fmt::format("line {}: it is nested over {} deep.",
                                      1 + std::ranges::count(text.substr(0, at), '\n'), max_depth));
    }
  }
}

Json parsed(std::string_view text) {
  require_shallow(text);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    const std::string_view said = error.what();
    const auto before = text.substr(0, std::max<std::size_t>(error.byte, 1) - 1);
    const auto cause = said.substr(said.find(": ") + 1);  // Past the library's own prefix.
    throw SourceProblem(fmt::format("line {}: this is not valid JSON: {}",
                                    1 + std::ranges::count(before, '\n'), headline(cause, 200)));
  } catch (const Json::out_of_range&) {
    throw SourceProblem("line 1 or below: a number is too large for JSON. Put it in quotes.");
  }
}

bool is_done(Json& story, const StoryPlace& place, std::string_view text) {
  const auto status = plain_name(text_of(take(story, {"status"})));
  if (!place.passes_name.empty()) take(story, {place.passes_name});
  const auto passes = text.substr(place.passes.offset, place.passes.size);
  if (passes.empty()) {
    return means_done(status) || status == "closed" || status == "cancelled" ||
           status == "canceled";
  }
  if (passes != "true" && passes != "false" && passes != "null") {
    throw SourceProblem(fmt::format(
        "line {}: `passes` in this story must be true or false, without quotes.", place.line));
  }
  return passes == "true";
}

std::string details_of(const Json& members) {
  std::string text;
  for (const auto& [name, value] : members.items()) {
    if (text_of(value).empty()) continue;
    text += fmt::format("\n\n{}:", name);
    if (!value.is_array()) {
      text += " " + text_of(value);
      continue;
    }
    for (const auto& each : value) text += "\n- " + text_of(each);
  }
  return text;
}

void read_priority_and_check(Json& story, PlanEntry& entry, Plan& plan) {
  const auto priority = priority_of(take(story, {"priority"}));
  entry.priority = priority.value_or(last_priority);
  if (!priority && !entry.done) {
    plan.note_doubt(entry.line,
                    "this story goes last, as its `priority` is no number and no word like `high`");
  }
  const auto check = take(story, {"check"});
  if (check.is_string() && text_of(check).find('\0') == std::string::npos) {
    entry.check = text_of(check);
  } else if (!check.empty() && !entry.done) {
    plan.note_mistake(
        entry.line,
        "`check` in this story must be one command, in quotes and with no NUL. && joins commands.");
  }
}

PlanEntry entry_of(Json& story, const StoryPlace& place, Plan& plan) {
  if (story.empty()) throw SourceProblem(fmt::format("line {}: this story is empty.", place.line));
  PlanEntry entry{.line = place.line,
                  .done = is_done(story, place, plan.text),
                  .mark = place.passes,
                  .story = place.object,
                  .title = text_of(take(story, {"title", "name", "description", "story", "task"})),
                  .id = text_of(take(story, {"id"}))};
  read_priority_and_check(story, entry, plan);
  for (const auto* name : {"after", "dependson", "dependencies", "blockedby"}) {
    // A single value is a list of one.
    for (const auto& each : take(story, {name})) {
      if (auto id = text_of(each); !id.empty()) entry.after.push_back(std::move(id));
    }
  }
  const auto description = text_of(take(story, {"description"}));
  entry.details = trimmed(description + details_of(story));
  return entry;
}

}  // namespace

void read_prd(Plan& plan) {
  auto root = parsed(plan.text);
  Json* stories = &root;
  std::string list;
  if (root.is_object()) {
    const auto found = find_member(root, {"userstories", "stories", "items", "tasks", "features"});
    if (found != root.end()) {
      stories = &*found;
      list = found.key();
    }
  }
  if (!stories->is_array()) {
    throw SourceProblem(R"(line 1: it needs a list like "userStories": [{"id": "US-1", )"
                        R"("title": "...", "passes": false}].)");
  }
  if (stories->size() > limits::tasks_per_run) {
    throw SourceProblem(fmt::format("line 1: a plan has at most {} items. Split it.",
                                    format_count(limits::tasks_per_run)));
  }
  const auto places = StoryFinder(plan.text, list).find();
  for (std::size_t i = 0; i < places.size(); ++i) {
    const auto& entry = plan.entries.emplace_back(entry_of(stories->at(i), places[i], plan));
    if (entry.title.empty()) plan.note_mistake(entry.line, "this story needs a `title`.");
  }
  if (list.empty()) return;
  const auto project = text_of(take(root, {"project", "projectname", "name", "feature"}));
  plan.introduction = trimmed(project + "\n\n" + text_of(take(root, {"description"})));
}

}  // namespace afresh
