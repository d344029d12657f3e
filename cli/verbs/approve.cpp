// `approve` and `reject`: a person's word on a plan or on finished work.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>

#include "cli/exit_status.h"
#include "cli/intervening.h"
#include "cli/json.h"
#include "cli/preview.h"
#include "cli/run_facts.h"
#include "cli/task_lookup.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "cli/view/full_status.h"
#include "common/errors.h"
#include "common/text/some_of.h"
#include "common/text/text.h"

namespace afresh::verbs {
namespace {

constexpr std::size_t max_named = 8;

struct ApproveFlags {
  std::vector<std::string> tasks{};
  bool all{};
  bool show{};
};

struct RejectFlags {
  std::string first{};
  std::string second{};
};

// The ids of the tasks that wait for a review, after an empty one if the plan does.
std::vector<std::string> all_waiting(Session& session) {
  std::vector<std::string> names;
  const auto status = with_overview(session, session.status());
  if (awaits_plan_approval(status)) names.emplace_back();
  for (const auto& task : status.tasks) {
    if (task.awaits_review) names.push_back(task.id.text);
  }
  if (!names.empty()) return names;
  throw SettingsError(fmt::format("nothing in run {} waits for your approval. See `{}`.",
                                  session.run.text, session.command("status")));
}

// What a command that names no task is about: the plan, or the only task that waits.
std::string only_waiting(Session& session, std::string_view remedy) {
  const auto names = all_waiting(session);
  if (names.size() == 1 || names.front().empty()) return names.front();
  throw SettingsError(fmt::format("several tasks wait for your review: {}. {}.",
                                  some_of(names, max_named), remedy));
}

int show(const PlaceFlags& place) {
  Session session(place, ServerOptions::Mode::inspect);
  const auto status = with_overview(session, session.status());
  if (place.json) {
    print_json(status);
    return exit_status::done;
  }
  if (all_waiting(session).front().empty()) terminal::print(trimmed(plan_of(status)));
  for (const auto& task : status.tasks) {
    if (task.awaits_review) terminal::print(fmt::format("[{}] {}", task.id.text, task.title));
  }
  return exit_status::done;
}

int approve(const PlaceFlags& place, ApproveFlags flags) {
  if (std::ranges::count(std::array{!flags.tasks.empty(), flags.all, flags.show}, true) > 1)
    throw SettingsError("give tasks, --all or --show, but only one of these.");
  if (flags.show) return show(place);
  auto session = session_for_changes(place);
  if (flags.all) flags.tasks = all_waiting(session);
  if (flags.tasks.empty()) flags.tasks = {only_waiting(session, "Name them, or give --all")};
  for (const auto& task : flags.tasks)
    terminal::say(send_intervention(session, {.act = Act::approve, .task = task}).message);
  return conclude_changes(session, place.json);
}

int reject(const PlaceFlags& place, const RejectFlags& flags) {
  auto session = session_for_changes(place);
  Intervene request{.act = Act::reject, .task = flags.first, .text = flags.second};
  if (flags.second.empty()) {
    if (find_task(session.status(), flags.first) != nullptr)
      throw SettingsError("say what is wrong, too: `afresh reject TASK TEXT`.");
    request.task = only_waiting(session, "Name one: `afresh reject TASK TEXT`");
    request.text = flags.first;
  }
  terminal::say(send_intervention(session, request).message);
  return conclude_changes(session, place.json);
}

}  // namespace

void add_approve(Grammar& grammar) {
  const auto flags = std::make_shared<ApproveFlags>();
  auto verb =
      grammar.parser.verb("approve", "Let a plan start, or reviewed work land", "approve f1 f2",
                          [&grammar, flags] { return approve(grammar.place, *flags); });
  verb.option("tasks", "TASK...", flags->tasks,
              "By id or file [the plan, or the only task that waits]");
  verb.flag("--all", flags->all, "All that waits");
  verb.flag("--show", flags->show, "Print the whole plan, or the tasks that wait; approve nothing");
  grammar.place_flags(verb);
}

void add_reject(Grammar& grammar) {
  const auto flags = std::make_shared<RejectFlags>();
  auto verb = grammar.parser.verb("reject", "Send a plan or reviewed work back, with a reason",
                                  "reject f1 'Keep the old test, and make it pass'",
                                  [&grammar, flags] { return reject(grammar.place, *flags); });
  verb.option("task", "TASK", flags->first,
              "By id or file; may be left out for the plan, or the only task that waits")
      .required();
  verb.option("text", "TEXT", flags->second, "What is wrong");
  grammar.place_flags(verb);
}

}  // namespace afresh::verbs
