#include "cli/mcp/server_tools.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <deque>
#include <map>

#include "cli/answer.h"
#include "cli/homecoming.h"
#include "cli/intervening.h"
#include "cli/mcp/run_views.h"
#include "cli/run_facts.h"
#include "cli/session.h"
#include "cli/view/full_status.h"
#include "common/errors.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "prompts/mcp_server_tools.h"

namespace afresh {
namespace {

using Clock = std::chrono::steady_clock;
using Mode = ServerOptions::Mode;

// Many clients give up on a call after a minute.
constexpr double default_wait_s = 50;
constexpr double longest_wait_s = 3600;
// A missing key or program shows within this time, unless --setup is slow.
constexpr auto longest_wait_to_begin = std::chrono::seconds(10);
constexpr std::size_t events_shown = 10;
constexpr std::size_t event_bytes = 200;

bool is_plain_text(const JsonValue& value) {
  return value.is_text() && value.text().find('\0') == std::string::npos;
}

// Empty if the value is what the property's schema asks for.
std::string what_it_should_be(const JsonValue& property, const JsonValue& value) {
  const auto type = property["type"].text();
  const auto choices = property["enum"].items();
  const auto number = value.number().value_or(-1);
  if (!choices.empty() && std::ranges::count(choices, value.text(), &JsonValue::text) == 0) {
    return "one of " + property["enum"].dump();
  }
  if (type == "string" && !is_plain_text(value)) return "a string with no NUL";
  if (type == "number" && number < 0) return "a number, and not below zero";
  if (type == "integer" && (number < 0 || number != std::floor(number)))
    return "a whole number, and not below zero";
  if (type == "boolean" && value.dump() != "true" && value.dump() != "false")
    return "true or false";
  const auto is_filled = [](const JsonValue& item) {
    return is_plain_text(item) && !trimmed(item.text()).empty();
  };
  if (type == "array" &&
      !(value.dump().starts_with('[') && std::ranges::all_of(value.items(), is_filled))) {
    return "a list of strings that are not blank";
  }
  return {};
}

// A misspelt limit must never pass for no limit.
void require_fit(const JsonValue& schema, const JsonValue& arguments) {
  if (arguments.present() && !arguments.is_object())
    throw SettingsError("the arguments must be an object.");
  for (const auto& [name, value] : arguments.members()) {
    const auto property = schema["properties"][name];
    if (!property.present()) {
      std::vector<std::string> known;
      for (const auto& member : schema["properties"].members()) known.push_back(member.first);
      throw SettingsError(fmt::format("there is no argument '{}'. This tool takes {}.",
                                      headline(name, 60), fmt::join(known, ", ")));
    }
    if (const auto form = what_it_should_be(property, value); value.present() && !form.empty()) {
      throw SettingsError(fmt::format("`{}` must be {}.", name, form));
    }
  }
  for (const auto& name : schema["required"].items()) {
    if (trimmed(arguments[name.text()].text()).empty())
      throw SettingsError(fmt::format("give `{}`.", name.text()));
  }
}

class ToolUser {
 public:
  ToolUser(JsonValue arguments, const RunStarter& starter)
      : arguments_(std::move(arguments)), starter_(starter), place_(starter.place()) {
    place_.run = arguments_["run"].text();
  }

  std::string use(const std::string& tool) {
    static const std::map<std::string, std::string (ToolUser::*)()> tools{
        {"start_run", &ToolUser::start},     {"wait_for_run", &ToolUser::wait},
        {"get_status", &ToolUser::status},   {"list_tasks", &ToolUser::list_tasks},
        {"show_task", &ToolUser::show_task}, {"read_answer", &ToolUser::read_answer},
        {"steer_run", &ToolUser::steer},     {"change_task", &ToolUser::change_task},
        {"resume_run", &ToolUser::resume},   {"cancel_run", &ToolUser::cancel}};
    try {
      return (this->*tools.at(tool))();
    } catch (const std::exception&) {
      if (!place_.run.empty()) explain_if_gone();
      throw;
    }
  }

 private:
  // A run that is refused takes its store with it, and only then says why.
  void explain_if_gone() const {
    try {
      const Session session(place_, Mode::inspect);
    } catch (const std::exception&) {
      starter_.await_homecoming({place_.run});
      starter_.require_not_refused({place_.run});
    }
  }

  Session open(Mode mode = Mode::inspect) {
    if (place_.run.empty()) starter_.require_not_refused({});
    Session session(place_, mode);
    place_.run = session.run.text;
    return session;
  }

  std::string start() {
    const auto [run, opening] = starter_.start(arguments_);
    place_.run = run.text;
    auto session = open();
    const auto deadline = Clock::now() + longest_wait_to_begin;
    for (const ReadLog request{run, log_end, false, true}; Clock::now() < deadline;) {
      const auto page = session.connection().call<LogPage>(request);
      if (is_at_rest(session, page)) return opening + status_of(session);
      if (page.begun) break;
    }
    return fmt::format(
        "{}It is running, and goes on if this session ends. wait_for_run tells how it goes; in a "
        "terminal, `{}`.",
        opening, session.command("attach"));
  }

  std::string wait() {
    const std::chrono::duration<double> timeout(
        std::min(arguments_["timeout_s"].number().value_or(default_wait_s), longest_wait_s));
    const auto deadline = Clock::now() + timeout;
    const bool wants_news = arguments_["since"].present();
    auto session = open();
    std::deque<std::string> events;
    std::size_t count = 0;
    ReadLog request{session.run, wants_news ? arguments_["since"].count() : log_end};
    for (;; request.wait = true) {
      const auto page = session.connection().call<LogPage>(request);
      request.from = page.next;
      for (const auto& entry : page.entries) {
        ++count;
        events.push_back((entry.task.empty() ? "" : "[" + entry.task.text + "] ") +
                         headline(entry.text, event_bytes));
        if (events.size() > events_shown) events.pop_front();
      }
      if (page.more) continue;
      if (is_at_rest(session, page) || (wants_news && count > 0) || Clock::now() >= deadline ||
          needs_only_the_user(session)) {
        break;
      }
    }
    if (!wants_news) return status_of(session);
    if (count > events.size())
      events.push_front(
          fmt::format("({} left out)", counted(count - events.size(), "earlier event")));
    events.push_back(fmt::format("For later events, give since={}.", request.from));
    return fmt::format("{}\n\n{}", fmt::join(events, "\n"), status_of(session));
  }

  std::string status() {
    auto session = open();
    return status_of(session);
  }

  std::string list_tasks() {
    return tasks_view(open().status(), arguments_["state"].text(), arguments_["offset"].count());
  }

  std::string show_task() {
    return task_view(open().status(), arguments_["task"].text(), arguments_["offset"].count());
  }

  std::string read_answer() {
    const auto status = open().status();
    if (status.spec.kind != RunKind::ask) {
      throw SettingsError(fmt::format(
          "run {} is not of the kind ask. list_tasks has its summaries.", status.run.text));
    }
    const auto answer = whole_answer(status);
    if (answer.empty())
      return fmt::format("Run {} has no answer, and is {}.", status.run.text,
                         name_of(status.state));
    return page_of(answer, arguments_["offset"].count());
  }

  Session open_for_changes() {
    open();
    return session_for_changes(place_);
  }

  std::string change_task() {
    static const std::map<std::string, Act> acts{{"advise", Act::advise}, {"fresh", Act::fresh},
                                                 {"answer", Act::answer}, {"add", Act::add},
                                                 {"drop", Act::drop},     {"revert", Act::revert}};
    Intervene request{.act = acts.at(arguments_["action"].text()),
                      .task = arguments_["task"].text(),
                      .text = arguments_["text"].text()};
    for (const auto& item : arguments_["after"].items()) {
      if (request.after.emplace_back(TaskId{item.text()}).valid() && request.act == Act::add)
        continue;
      throw SettingsError("`after` goes with add, and takes ids, which list_tasks shows.");
    }
    auto session = open_for_changes();
    const auto message = send_intervention(session, request).message;
    const auto state = session.end_of_log().state;
    const bool rests = state != RunState::running && state != RunState::done;
    return rests ? message + " resume_run does that." : message;
  }

  std::string resume() {
    const auto run = run_named(place_.run, "`run`");
    starter_.resume(run);
    auto session = open();
    return status_of(session);
  }

  std::string steer() {
    auto session = open_for_changes();
    session.require_edition(1);
    session.connection().call<Done>(Steer{session.run, arguments_["text"].text()});
    const bool running = !is_at_rest(session, session.end_of_log());
    return fmt::format("The agents of run {} will read that {}.", session.run.text,
                       running ? "at their next step" : "once it is resumed");
  }

  std::string cancel() {
    auto session = open(Mode::local);
    session.stop_run(arguments_["pause"].dump() != "true");
    // No other process is there to do it.
    if (session.local() && session.connection().is_host())
      bring_everything(session, Checkout::here(), session.status());
    return status_of(session);
  }

  static bool is_at_rest(const Session& session, const LogPage& page) {
    return page.state != RunState::running || session.is_orphaned();
  }

  // The caller should tell them so, and not wait on.
  static bool needs_only_the_user(Session& session) {
    const auto status =
        session.connection().call<RunStatus>(GetStatus{.run = session.run, .overview = true});
    if (!status.overview || !status.overview->leases.empty()) return false;
    const auto& counts = status.overview->counts;
    return counts.ready == 0 && counts.queued == counts.reviewing &&
           (counts.reviewing > 0 || awaits_plan_approval(status));
  }

  std::string status_of(Session& session) const {
    const auto status = with_overview(session, session.status());
    if (status.state != RunState::running) starter_.await_homecoming(session.run);
    if (!status.begun) starter_.require_not_refused(session.run);
    return status_view(status, status.state == RunState::running || is_here(status)
                                   ? ""
                                   : session.command("fetch"));
  }

  static bool is_here(const RunStatus& status) {
    return Checkout::here().repository().resolve(head_ref(status.run)) == status.head;
  }

  JsonValue arguments_;
  const RunStarter& starter_;
  PlaceFlags place_;
};

}  // namespace

JsonValue server_tools() {
  return JsonValue::parse(prompts::mcp_server_tools);
}

std::string use_server_tool(const JsonValue& tool, const JsonValue& arguments,
                            const RunStarter& starter) {
  require_fit(tool["inputSchema"], arguments);
  return ToolUser(arguments, starter).use(tool["name"].text());
}

}  // namespace afresh
