#include "cli/view/run_list.h"

#include <fmt/format.h>

#include <array>

#include "cli/json_parts.h"
#include "cli/view/figures.h"
#include "cli/view/table.h"
#include "common/spend.h"
#include "common/text/units.h"

namespace afresh {
namespace {

// A narrow window does without the kind, the time, the start and the cost, in that order.
constexpr std::array<std::size_t, 4> expendable{2, 5, 6, 4};

Ink ink_of(RunState state) {
  if (state == RunState::running) return Ink::cyan;
  if (state == RunState::done) return Ink::green;
  return state == RunState::cancelled ? Ink::dim : Ink::yellow;
}

std::string cost_of(const Spend& spent) {
  if (spent.micro_usd > 0) return format_usd(spent.micro_usd);
  const auto tokens = amount(spent).tokens;
  return tokens > 0 ? rough_count(tokens) + " tokens" : "-";
}

std::string ago(Duration age) {
  using namespace std::chrono;
  if (age < minutes(1)) return "just now";
  if (age < hours(1)) return fmt::format("{}m ago", floor<minutes>(age).count());
  if (age < days(2)) return fmt::format("{}h ago", floor<hours>(age).count());
  return fmt::format("{}d ago", floor<days>(age).count());
}

TableRow row_of(const ListedRun& listed, Time now) {
  const auto& run = listed.summary;
  const Line name(run.run.text, Ink::bold);
  if (!listed.error.empty()) return {name, Line("unreadable", Ink::red)};
  Line state(name_of(run.state), ink_of(run.state));
  if (run.needs_person) state.add(", needs you", Ink::yellow);
  return {name,
          state,
          Line(name_of(run.kind)),
          Line(format_count(run.counts.done) + "/" + format_count(tasks_that_count(run.counts))),
          Line(cost_of(run.spent)),
          Line(rough_time(run.elapsed)),
          Line(ago(now - run.started), Ink::dim),
          Line(run.title)};
}

}  // namespace

Lines table_of(const RunList& list, Time now, std::size_t columns) {
  std::vector<TableRow> rows{
      row_of_texts({"RUN", "STATE", "KIND", "DONE", "COST", "TIME", "STARTED", "TITLE"}, Ink::dim)};
  for (const auto& listed : list.runs) rows.push_back(row_of(listed, now));
  return aligned(rows, columns, expendable);
}

void print_json(const RunList& list) {
  using namespace json_parts;
  auto runs = Json::array();
  for (const auto& [run, error] : list.runs) {
    if (!error.empty()) {
      runs.push_back({{"run", run.run.text}, {"state", "unreadable"}, {"error", error}});
      continue;
    }
    runs.push_back(summary_of(run));
  }
  print({{"runs", runs}, {"total", list.total}});
}

}  // namespace afresh
