#include <fmt/format.h>

#include <charconv>
#include <functional>
#include <memory>
#include <optional>

#include "cli/first_run/installed.h"
#include "cli/first_run/trial.h"
#include "cli/layers/stored_settings.h"
#include "cli/session.h"
#include "cli/settings.h"
#include "cli/signals.h"
#include "cli/terminal.h"
#include "cli/verbs.h"
#include "common/agents/agent_traits.h"
#include "common/errors.h"
#include "common/text/lines.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh::verbs {
namespace {

// The first with `merge-tree --write-tree`.
constexpr std::pair oldest_git{2, 38};

std::string git_version() {
  if (!is_installed("git")) throw SettingsError("git is not installed. apt-get install git");
  const auto said = words_of(
      run_program({.words = {"git", "--version"}, .environment = current_environment()}).output);
  auto version = said.size() > 2 ? said[2] : "0";
  std::pair number{0, 0};
  const auto* end = version.data() + version.size();
  const auto* dot = std::from_chars(version.data(), end, number.first).ptr;
  if (dot != end) std::from_chars(dot + 1, end, number.second);
  if (number >= oldest_git) return version;
  throw SettingsError(fmt::format("git {} is too old. Install {}.{} or newer.", version,
                                  oldest_git.first, oldest_git.second));
}

class Doctor {
 public:
  Doctor(Grammar& grammar, bool quick) : grammar_(grammar), quick_(quick), stored_(grammar) {}

  int examine() {
    // First, as they say whether the answer is JSON.
    std::optional<std::string> misread;
    try {
      stored_.apply();
    } catch (const SettingsError& error) {
      misread = stored_.explained(error.what());
    }
    findings_ = {grammar_.place.json, Look(grammar_.settings.watch.view, screen::Stream::out)};
    attempt("git", [this] { examine_git(); });
    if (misread) findings_.add(failure("settings", *misread));
    if (misread || !attempt("settings", [this] { examine_settings(); })) {
      findings_.add(
          {"check", Health::skipped, "the sandbox, the agent and the checks need sound settings"});
    } else if (cluster_) {
      attempt("cluster", [this] { examine_cluster(); });
    } else {
      examine_machine();
    }
    return findings_.conclude();
  }

 private:
  bool attempt(const std::string& subject, const std::function<void()>& step) {
    try {
      step();
      return true;
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      findings_.add(failure(subject, stored_.explained(error.what())));
      return false;
    }
  }

  void examine_git() {
    const auto version = git_version();
    const auto checkout = Checkout::here();
    if (!checkout.repository().resolve("HEAD")) {
      findings_.add({"git", Health::warning,
                     version + "; there is no commit, so a run would start from no files",
                     "Commit what it should see."});
      return;
    }
    const auto head = checkout.base();
    checkout_ = checkout;
    findings_.add({"git", Health::ok, fmt::format("{}; HEAD is {}", version, short_hash(head))});
    if (!checkout.ask({"config", "user.email"}).empty()) return;
    findings_.add({"git", Health::warning,
                   "user.email is not set, so commits would be by " + checkout.author().email,
                   "git config --global user.email YOUR-ADDRESS"});
  }

  void examine_settings() {
    cluster_ = standing_orchestrator(grammar_.place);
    auto flags = grammar_.start;
    flags.kind = RunKind::loop;
    flags.prompt = "A trial.";
    // That would add a commit to the repository.
    flags.workspace.dirty = false;
    std::vector<std::string> notes;
    if (checkout_) {
      auto start = start_from(flags, grammar_.settings, *checkout_, cluster_.has_value());
      spec_ = std::move(start.spec);
      notes = std::move(start.notes);
      if (has_agent(spec_.settings)) require_sound(spec_);
    } else {
      spec_.settings = with_flags(default_settings(cluster_.has_value()), grammar_.settings);
    }
    std::ranges::move(sandbox_notes(spec_.settings, !cluster_), std::back_inserter(notes));
    std::ranges::copy(stored_.notes(), std::back_inserter(notes));
    const auto sources = stored_.sources();
    auto detail = sources.empty() ? "none are stored" : sources;
    for (const auto& note : notes) detail += "\nNote: " + note;
    findings_.add({"settings", Health::ok, detail});
  }

  void examine_cluster() {
    Connection connection(require_standing_orchestrator(grammar_.place),
                          ServerOptions::Mode::inspect);
    const auto workers = connection.call<Workers>(ListWorkers{}).workers.size();
    if (connection.is_host()) throw SettingsError(nobody_serves(connection.whereabouts()));
    findings_.add({"cluster", workers == 0 ? Health::warning : Health::ok,
                   "the orchestrator answers, and has " + counted(workers, "worker"),
                   workers == 0 ? "Start one with `afresh worker`." : ""});
    findings_.add({"check", Health::skipped,
                   "the sandbox, the agent and the checks are the workers'; try them there"});
  }

  void examine_machine() {
    const auto& settings = spec_.settings;
    const bool can_run = attempt("sandbox", [this] { examine_sandbox(); });
    for (const auto& model : models_of(settings)) {
      attempt("model", [&] {
        machine_.models = access_from(machine_.environment, "", models_of(settings));
        findings_.add(try_model(model, machine_, signals_.received()));
      });
    }
    if (!has_agent(settings)) {
      findings_.add({"agent", Health::failed, "no model or agent is named",
                     "Run `afresh init`, or set `agent` or `model` in afresh.toml."});
    }
    if (!can_run) {
      findings_.add({"check", Health::skipped, "no command was run, for want of the sandbox"});
      return;
    }
    if (!settings.agent.empty()) {
      attempt("agent", [&] { findings_.add(try_agent(settings, machine_, signals_.received())); });
    }
    attempt("check", [this] { examine_checks(); });
  }

  void examine_sandbox() {
    std::vector<fs::path> hidden;
    if (checkout_) hidden = {checkout_->root(), checkout_->home()};
    machine_.sandbox = SandboxHost(machine_.environment, sandbox_floor(), hidden);
    const auto& wanted = spec_.settings.sandbox;
    if (machine_.sandbox.rules_for(wanted).mode == SandboxMode::on) {
      findings_.add(
          {"sandbox", Health::ok, "commands run in bubblewrap, away from your home folder"});
    } else if (const auto warning = machine_.sandbox.warning_for(wanted); warning.empty()) {
      findings_.add({"sandbox", Health::ok, "off, as you asked"});
    } else {
      findings_.add(
          {"sandbox", Health::warning, warning.substr(0, warning.rfind(". --sandbox on")),
           "Install bubblewrap and allow user namespaces, or accept it with --sandbox off."});
    }
  }

  void examine_checks() {
    if (!checkout_) {
      findings_.add({"check", Health::skipped, "there is no commit to try checks on"});
      return;
    }
    if (spec_.checks.empty()) {
      findings_.add({"check", Health::warning,
                     "there is none, so only an agent's claim judges the work",
                     "Run `afresh init`, or set `check` in afresh.toml."});
    }
    auto unrun = spec_;
    if (!quick_ && !(spec_.checks.empty() && spec_.settings.setup.empty())) {
      try_checks(spec_, *checkout_, machine_, findings_, signals_.received());
      unrun.checks.clear();
      unrun.settings.setup.clear();
    }
    look_for_programs(unrun, machine_, findings_, signals_.received());
  }

  Grammar& grammar_;
  bool quick_;
  Signals signals_;
  StoredSettings stored_;
  Findings findings_{false, Look({}, screen::Stream::out)};
  std::optional<Checkout> checkout_;  // If it has a commit.
  std::optional<Whereabouts> cluster_;
  RunSpec spec_;
  Machine machine_{current_environment()};
};

}  // namespace

void add_doctor(Grammar& grammar) {
  const auto quick = std::make_shared<bool>();
  auto verb = grammar.parser.verb(
      "doctor", "Try git, the settings, the sandbox, the agent and the checks, changing nothing",
      "doctor\ndoctor --quick --agent codex",
      [&grammar, quick] { return Doctor(grammar, *quick).examine(); });
  verb.flag("--quick", *quick, "Look for the checks' programs, and do not run them");
  declare_color(verb, grammar.settings.watch.view);
  grammar.judging_flags(verb);
  grammar.agent_flags(verb);
  grammar.place_flags(verb, false);
}

}  // namespace afresh::verbs
