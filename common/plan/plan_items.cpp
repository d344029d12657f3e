#include "common/plan/plan_items.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "common/limits.h"
#include "common/plan/plan_order.h"
#include "common/sources/selection.h"
#include "common/text/file_placeholder.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t max_id_bytes = 64;
constexpr std::size_t max_slug_bytes = 32;
constexpr std::size_t max_context_bytes = 200;
constexpr std::size_t max_named_in_cycle = 12;
// An `after` on a parent, or one that names a group, stands for many links.
constexpr std::size_t max_links = 10'000'000;

// Its letters and digits, with a dash for whatever stands between them.
std::string slug_of(std::string_view text, std::size_t max_bytes) {
  std::string slug;
  for (const char c : text) {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0) {
      slug += c;
    } else if (!slug.empty() && !slug.ends_with('-')) {
      slug += '-';
    }
    if (slug.size() > max_bytes) return slug.substr(0, std::min(slug.rfind('-'), max_bytes));
  }
  if (slug.ends_with('-')) slug.pop_back();
  return slug;
}

TaskId task_id_of(const std::string& written) {
  if (TaskId id{written}; id.valid()) return id;
  const auto slug = slug_of(written, max_id_bytes);
  return {slug.empty() ? fingerprint(written) : slug};
}

std::string folded(const std::string& written) {
  return lower_case(task_id_of(written).text);
}

class ItemMaker {
 public:
  // With `earlier`, only what that lacks is made.
  ItemMaker(const Plan& plan, const Plan* earlier, const PlanFile& file)
      : plan_(plan),
        file_(file),
        strict_(earlier == nullptr),
        introduction_(excerpt(plan.introduction, limits::summary_bytes)),
        facts_(plan.entries.size()) {
    std::unordered_set<std::string_view> known;
    if (earlier) {
      for (const auto& entry : earlier->entries) known.insert(entry.key);
    }
    for (std::size_t i = 0; i < facts_.size(); ++i)
      facts_[i].wanted = !entry(i).done && !known.contains(entry(i).key);
  }

  std::vector<Item> make() {
    take_written_ids();
    make_missing_ids();
    gather_groups();
    link();
    std::vector<Item> items;
    for (const auto i : ordered()) {
      auto& item = items.emplace_back(item_of(i));
      look_for_flaws(i, item);
      item.errors = facts_[i].flaw;
    }
    return items;
  }

 private:
  struct Facts {
    bool wanted{};
    TaskId id{};  // Empty for an earlier entry that has none written.
    TaskId group{};
    std::size_t last_nested{};  // Those nested in it follow it, up to here.
    std::set<std::size_t> after{};
    std::string flaw{};  // Why an added item is skipped.
  };

  [[nodiscard]] const PlanEntry& entry(std::size_t i) const { return plan_.entries[i]; }

  [[noreturn]] void refuse(std::size_t i, std::string_view why) const {
    throw SourceProblem(fmt::format("{}, line {}: {}", file_.path, entry(i).line, why));
  }

  // One bad item of an agent's must not cost the others.
  void reject(std::size_t i, std::string_view why) {
    if (strict_) refuse(i, why);
    if (facts_[i].flaw.empty()) facts_[i].flaw = why;
  }

  void take_written_ids() {
    for (std::size_t i = 0; i < facts_.size(); ++i) {
      if (entry(i).id.empty()) continue;
      const auto [first, fresh] = by_id_.emplace(folded(entry(i).id), i);
      if (fresh) {
        facts_[i].id = task_id_of(entry(i).id);
      } else if (strict_) {
        refuse(i, fmt::format("the id '{}' is also that of line {}. Give each item its own.",
                              headline(entry(i).id, max_id_bytes), entry(first->second).line));
      }
    }
  }

  // From the title. An added item cannot know which ids the run has given out, so it is marked.
  void make_missing_ids() {
    std::unordered_set<std::string> used;
    for (const auto& [id, i] : by_id_) used.insert(id);
    for (const auto& each : plan_.entries) {
      if (!each.group.empty()) used.insert(folded(each.group));
    }
    std::unordered_map<std::string, std::size_t> repeats;
    for (std::size_t i = 0; i < facts_.size(); ++i) {
      if (!facts_[i].wanted || !facts_[i].id.empty()) continue;
      auto slug = lower_case(slug_of(entry(i).title, max_slug_bytes));
      if (slug.empty()) slug = "item";
      if (!strict_) slug += "-" + fingerprint(entry(i).key).substr(10);
      auto id = slug;
      while (!used.insert(id).second) id = fmt::format("{}-{}", slug, ++repeats[slug] + 1);
      facts_[i].id = {id};
    }
  }

  void gather_groups() {
    for (std::size_t i = 0; i < facts_.size() && strict_; ++i) {
      const auto& each = entry(i);
      if (each.parent) facts_[i].group = facts_[*each.parent].group;
      if (!each.group.empty()) {
        if (by_id_.contains(folded(each.group)))
          refuse(i, fmt::format("the group '{}' has an item's id. Rename one.", each.group));
        facts_[i].group = task_id_of(each.group);
      }
      if (facts_[i].group.empty()) continue;
      auto& members = groups_[folded(facts_[i].group.text)];
      if (!members.empty()) facts_[i].group = facts_[members.front()].group;
      members.push_back(i);
    }
  }

  void add_link(std::size_t from, std::size_t to) {
    if (++links_ > max_links)
      refuse(from, fmt::format("a plan has at most {} `after` links.", format_count(max_links)));
    if (facts_[from].wanted && !entry(to).done && !facts_[to].id.empty())
      facts_[from].after.insert(to);
  }

  // What an item waits for, those nested in it wait for too.
  void link_to_name(std::size_t i, const std::string& name) {
    std::vector<std::size_t> targets;
    if (const auto item = by_id_.find(folded(name)); item != by_id_.end()) {
      targets.push_back(item->second);
    } else if (const auto group = groups_.find(folded(name)); group != groups_.end()) {
      targets = group->second;
    } else if (strict_) {
      refuse(i, fmt::format("this item comes after '{}', but no item has that id, and no group.",
                            headline(name, max_id_bytes)));
    }
    for (const auto target : targets) {
      const bool within = target > i && target <= facts_[i].last_nested;
      for (auto from = i; from <= (within ? i : facts_[i].last_nested); ++from)
        add_link(from, target);
    }
  }

  void link() {
    for (auto i = facts_.size(); i-- > 0;) {
      auto& last = facts_[i].last_nested;
      last = std::max(last, i);
      auto above = entry(i).parent;
      if (above) facts_[*above].last_nested = std::max(facts_[*above].last_nested, last);
      while (above && entry(*above).done) above = entry(*above).parent;
      if (above) add_link(*above, i);
    }
    for (std::size_t i = 0; i < facts_.size(); ++i) {
      if (entry(i).done) continue;
      for (const auto& name : entry(i).after) link_to_name(i, name);
    }
  }

  // The wanted entries by priority, and then in the order in which they end.
  [[nodiscard]] std::vector<std::size_t> by_preference() const {
    std::vector<std::size_t> wanted(facts_.size());
    std::iota(wanted.rbegin(), wanted.rend(), 0);
    std::erase_if(wanted, [&](std::size_t i) { return !facts_[i].wanted; });
    std::ranges::stable_sort(wanted, {}, [&](std::size_t i) {
      return std::pair(entry(i).priority, facts_[i].last_nested);
    });
    return wanted;
  }

  // A group lands whole, so it is a node too: it waits for its members, and outsiders wait for it.
  [[nodiscard]] std::vector<std::size_t> ordered() {
    const auto wanted = by_preference();
    std::map<TaskId, std::size_t> group_nodes;
    for (const auto i : wanted) {
      if (!facts_[i].group.empty()) group_nodes.emplace(facts_[i].group, group_nodes.size());
    }
    std::vector<std::size_t> entries(group_nodes.size(), facts_.size());
    entries.insert(entries.end(), wanted.begin(), wanted.end());
    std::vector<std::size_t> nodes(facts_.size());
    for (auto node = group_nodes.size(); node < entries.size(); ++node) nodes[entries[node]] = node;

    std::vector<std::vector<std::size_t>> waits(entries.size());
    for (const auto i : wanted) {
      const auto& group = facts_[i].group;
      if (!group.empty()) waits[group_nodes.at(group)].push_back(nodes[i]);
      for (const auto other : facts_[i].after) {
        if (!facts_[other].wanted) continue;
        const auto& theirs = facts_[other].group;
        waits[nodes[i]].push_back(theirs.empty() || theirs == group ? nodes[other]
                                                                    : group_nodes.at(theirs));
      }
    }
    auto [order, cycle] = order_of(waits);
    for (auto* list : {&order, &cycle}) {
      for (auto& node : *list) node = entries[node];
    }
    if (!cycle.empty() && strict_) refuse_cycle(cycle);
    std::erase(order, facts_.size());
    if (!cycle.empty()) append_stuck(order, wanted);
    return order;
  }

  void append_stuck(std::vector<std::size_t>& order, const std::vector<std::size_t>& wanted) {
    const std::unordered_set placed(order.begin(), order.end());
    for (const auto i : wanted) {
      if (placed.contains(i)) continue;
      reject(i, "what it comes after forms a cycle.");
      order.push_back(i);
    }
  }

  // An index past the entries stands for the group of the one that follows it.
  [[noreturn]] void refuse_cycle(std::vector<std::size_t> cycle) const {
    std::ranges::rotate(cycle, std::ranges::min_element(cycle));
    cycle.push_back(cycle.front());
    std::vector<std::string> names;
    for (std::size_t at = 0; at < std::min(cycle.size(), max_named_in_cycle); ++at) {
      names.push_back(cycle[at] < facts_.size() ? facts_[cycle[at]].id.text
                                                : "the group " + facts_[cycle[at + 1]].group.text);
    }
    if (names.size() < cycle.size()) names.emplace_back("...");
    refuse(cycle.front(), fmt::format("these form a cycle, so none could start: {}. Remove a link.",
                                      fmt::join(names, " after ")));
  }

  [[nodiscard]] std::string brief_of(const PlanEntry& each) const {
    auto brief = fmt::format("{}{}{}\n\nThat is one item of a plan. Do this item alone.",
                             each.title, each.details.empty() ? "" : "\n", each.details);
    if (file_.parcel.empty()) {
      brief += fmt::format(
          " The plan is {}. Do not tick, reword or remove its items: afresh ticks yours when it "
          "lands. An item that you add to it becomes a task.",
          valid_utf8(file_.path));
    }
    if (const auto& heading = plan_.headings[each.heading]; !heading.empty())
      brief += "\nIts heading: " + headline(heading, max_context_bytes);
    if (each.parent) {
      // Only its start is searched, as a title may be as long as the list of its parts.
      const auto title = entry(*each.parent).title.substr(0, 2 * max_context_bytes);
      brief += "\nIt is part of: " + headline(title, max_context_bytes);
    }
    if (!introduction_.empty()) brief += "\nThe plan begins:\n" + introduction_;
    return brief;
  }

  [[nodiscard]] Item item_of(std::size_t i) const {
    const auto& each = entry(i);
    Item item{.id = facts_[i].id,
              .key = each.key,
              .title = headline(each.title, limits::title_bytes),
              .brief = brief_of(each),
              .check = each.check,
              .exec = strict_ ? each.exec : "",
              .group = facts_[i].group};
    for (const auto other : facts_[i].after) item.after.push_back(facts_[other].id);
    return item;
  }

  void look_for_flaws(std::size_t i, const Item& item) {
    const auto commands = item.check + '\n' + item.exec;
    if (item.brief.size() > limits::prompt_bytes || commands.size() > limits::command_bytes) {
      reject(i,
             fmt::format("this item is over {} KiB, or its commands over {}. Name a file that "
                         "holds the rest.",
                         limits::prompt_bytes / limits::kib, limits::command_bytes / limits::kib));
    }
    if (names_file(commands)) reject(i, "a plan's item has no {file}. Name the file itself.");
    for (const auto other : facts_[i].after) {
      if (!facts_[other].flaw.empty()) reject(i, "it comes after an item that is skipped.");
    }
  }

  const Plan& plan_;
  const PlanFile& file_;
  bool strict_;
  std::string introduction_;
  std::vector<Facts> facts_;  // One for each entry.
  std::unordered_map<std::string, std::size_t> by_id_;
  std::unordered_map<std::string, std::vector<std::size_t>> groups_;
  std::size_t links_ = 0;
};

}  // namespace

std::vector<Item> open_items(const Plan& plan, const PlanFile& file) {
  if (!plan.mistake.empty()) throw SourceProblem(fmt::format("{}, {}", file.path, plan.mistake));
  auto items = ItemMaker(plan, nullptr, file).make();
  if (!items.empty()) return items;
  const auto* example =
      plan.is_json ? R"(a story with "passes": false)" : "a line like `- [ ] Do this`";
  throw SourceProblem(fmt::format(
      "{} has no open item{}. Add {}.", file.path,
      plan.entries.empty() ? "" : fmt::format(", and {} done", format_count(plan.entries.size())),
      example));
}

std::vector<Item> added_items(const Plan& plan, const Plan& earlier, const PlanFile& file) {
  return ItemMaker(plan, &earlier, file).make();
}

}  // namespace afresh
