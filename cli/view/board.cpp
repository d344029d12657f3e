#include "cli/view/board.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "cli/homecoming.h"
#include "cli/run_facts.h"
#include "cli/view/figures.h"
#include "cli/view/progress.h"
#include "common/spend.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

constexpr std::size_t text_bytes = 400;
constexpr std::size_t columns_for_times = 50;
constexpr std::size_t time_columns = 6;
constexpr std::size_t most_holds = 3;
constexpr std::size_t most_queued_named = 3;
constexpr std::size_t question_rows = 3;
constexpr std::size_t indent = 2;

// Side by side as far as they fit. Nothing is cut.
Lines flowed(const Lines& parts, std::size_t columns) {
  const Line between(" · ", Ink::dim);
  Lines lines;
  for (const auto& part : parts) {
    if (!lines.empty() && lines.back().width() + between.width() + part.width() <= columns) {
      lines.back().add(between).add(part);
    } else {
      append(lines, part.wrapped(columns));
    }
  }
  return lines;
}

Lines indented(Lines lines, std::size_t columns) {
  for (auto& line : lines) line = Line().pad_to(columns).add(line);
  return lines;
}

// ---- What is at work ----

struct Activity {
  Line who;
  std::optional<Duration> busy;
  Line what;
};

std::string_view doing(Step step) {
  if (step == Step::check) return "checking";
  return step == Step::review ? "reviewing" : "working";
}

Activity activity_of(const LeaseView& lease, const LatestSteps& steps, std::size_t id_columns) {
  if (lease.kind == LeaseKind::scheduler)
    return {Line("scheduler"), lease.busy, Line("deciding what comes next", Ink::dim)};
  if (lease.kind == LeaseKind::list)
    return {Line("listing"), lease.busy, Line("finding tasks", Ink::dim)};
  Line what;
  if (lease.iteration > 1) what.add(fmt::format("#{} ", lease.iteration), Ink::dim);
  const auto step = steps.of(lease.task);
  if (lease.step == Step::review && !step.empty()) what.add("reviewing: ", Ink::dim);
  return {Line(lease.task.text, Ink::cyan)
              .pad_to(id_columns)
              .add(" " + headline(lease.title, text_bytes)),
          lease.busy, what.add(step.empty() ? Line(doing(lease.step), Ink::dim) : step)};
}

std::string batch_of(const QueueView& queue) {
  if (queue.phase == BatchPhase::bisecting)
    return "finding the culprit among " + counted(less(queue.red, queue.green), "task");
  std::string text = queue.phase == BatchPhase::landing ? "landing" : "gating";
  if (queue.size > most_queued_named) return text + " " + counted(queue.size, "task");
  for (const auto& task : queue.tasks) text += " " + task.text;
  return text;
}

Activity queue_of(const RunStatus& status, const Overview& overview, const LatestSteps& steps) {
  Activity activity{Line("merge queue"), {}, {}};
  const auto gate = std::ranges::find(overview.leases, LeaseKind::gate, &LeaseView::kind);
  if (gate != overview.leases.end()) activity.busy = gate->busy;
  Lines parts;
  if (overview.queue.size > 0) {
    parts.emplace_back(batch_of(overview.queue));
  } else if (activity.busy) {
    parts.emplace_back(status.begun ? "checking the branch" : "checking the base");
  }
  const auto waiting =
      less(overview.counts.queued, overview.counts.reviewing + overview.queue.size);
  if (waiting > 0) parts.emplace_back(format_count(waiting) + " waiting");
  if (const auto step = steps.of({}); activity.busy && !step.empty()) parts.push_back(step);
  activity.what = parts.empty() ? Line("empty", Ink::dim) : flowed(parts, unbounded).front();
  return activity;
}

Lines table_of(const std::vector<Activity>& activities, std::size_t columns) {
  std::size_t names = 0;
  for (const auto& activity : activities) names = std::max(names, activity.who.width());
  names = std::min(names, columns * 2 / 5);
  Lines lines;
  lines.reserve(activities.size());
  for (const auto& [who, busy, what] : activities) {
    auto line = busy ? Line("● ", Ink::green) : Line("○ ", Ink::dim);
    line.add(who.clipped(names).pad_to(names));
    if (columns >= columns_for_times)
      line.add(fmt::format(" {:>{}}", busy ? rough_time(*busy) : "", time_columns), Ink::dim);
    lines.push_back(line.add("  ").add(what));
  }
  return lines;
}

Lines work_of(const RunStatus& status, const Overview& overview, const LatestSteps& steps,
              screen::Size room) {
  const auto is_slot = [](const LeaseView& lease) { return lease.kind != LeaseKind::gate; };
  const auto slots = static_cast<std::size_t>(std::ranges::count_if(overview.leases, is_slot));
  const bool has_queue = makes_branch(status.spec) && room.rows > (slots > 0 ? 1U : 0U);
  const auto rows = room.rows - (has_queue ? 1 : 0);
  const bool counts_rest = slots > rows && rows > 1;
  const auto listed = std::min(slots, rows - (counts_rest ? 1 : 0));
  std::size_t ids = 0;
  for (const auto& lease : overview.leases) ids = std::max(ids, lease.task.text.size());
  std::vector<Activity> activities;
  for (const auto& lease : overview.leases) {
    if (is_slot(lease) && activities.size() < listed)
      activities.push_back(activity_of(lease, steps, std::min(ids, room.columns / 8)));
  }
  if (has_queue) activities.push_back(queue_of(status, overview, steps));
  auto lines = table_of(activities, room.columns);
  if (counts_rest) {
    lines.emplace(lines.begin() + static_cast<std::ptrdiff_t>(listed),
                  fmt::format("  … and {} more at work", format_count(slots - listed)), Ink::dim);
  }
  return lines;
}

Lines holds_of(const RunStatus& status) {
  Lines lines;
  lines.reserve(most_holds);
  for (const auto& hold : status.holds | std::views::take(most_holds)) {
    lines.emplace_back(
        fmt::format("! waiting {} for {}: {}", rough_time(hold.remaining),
                    headline(hold.model, text_bytes), headline(hold.why, text_bytes)),
        Ink::yellow);
  }
  return lines;
}

// ---- What needs a person ----

Lines commands_for(const Need& need, const std::string& flags) {
  const auto command = [&](std::string_view verb, std::string_view text = "") {
    return Line(fmt::format("afresh {} {}{}{}{}", verb, flags, need.task.empty() ? "" : " ",
                            need.task.text, text),
                Ink::bold);
  };
  if (need.kind == NeedKind::answer) return {command("answer", " TEXT")};
  return {command(need.kind == NeedKind::plan ? "status" : "diff"), command("approve"),
          command("reject", " TEXT")};
}

// In a tight room, what is said gives way to what is to be typed.
Lines block_of(const Need& need, const std::string& flags, screen::Size room) {
  Line line(" NEEDS YOU ", Ink::alarm);
  if (need.kind == NeedKind::plan) {
    line.add(" The plan waits for your approval.");
  } else {
    const bool asks = need.kind == NeedKind::answer;
    line.add(" " + need.task.text, Ink::cyan)
        .add(asks ? " asks: " : " waits for your review: ")
        .add(headline(asks ? replace_all(need.text, "\n", " ") : need.title, 4 * text_bytes));
  }
  const auto commands =
      indented(flowed(commands_for(need, flags), less(room.columns, indent)), indent);
  const auto most = std::clamp<std::size_t>(less(room.rows, commands.size()), 1, question_rows);
  auto lines = line.wrapped(less(room.columns, indent));
  if (lines.size() > most) {
    lines.resize(most);
    lines.back().add("…", Ink::dim);
  }
  for (auto& rest : lines | std::views::drop(1)) rest = Line().pad_to(indent).add(rest);
  append(lines, commands);
  return lines;
}

// The first may fill the room. The others leave half of it to the slots.
Lines needs_of(const Overview& overview, const std::string& flags, screen::Size room) {
  Lines lines;
  std::size_t listed = 0;
  for (const auto& need : overview.needs) {
    const auto block = block_of(need, flags, room);
    if (listed > 0 && lines.size() + block.size() > room.rows / 2) break;
    append(lines, block);
    ++listed;
  }
  const auto all = count_needs(overview);
  if (listed > 0 && listed < all)
    lines.emplace_back(fmt::format("  … and {} more for you", format_count(all - listed)),
                       Ink::yellow);
  return lines;
}

}  // namespace

Lines board_of(const RunStatus& status, const LatestSteps& steps, const std::string& flags,
               screen::Size room) {
  auto rows = room.rows;
  // Called for the most important part first.
  const auto granted = [&](Lines part) {
    part.resize(std::min(part.size(), rows));
    rows -= part.size();
    return part;
  };
  const auto overview = status.overview.value_or(Overview{});
  const auto needs = granted(needs_of(overview, flags, {room.columns, less(rows, 1)}));
  auto lines = granted(flowed(progress_of(status, room.columns), room.columns));
  const auto holds = granted(holds_of(status));
  if (status.overview) append(lines, work_of(status, overview, steps, {room.columns, rows}));
  append(lines, holds);
  append(lines, needs);
  for (auto& line : lines) line = line.clipped(room.columns);
  return lines;
}

}  // namespace afresh
