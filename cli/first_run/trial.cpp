#include "cli/first_run/trial.h"

#include <fmt/format.h>

#include <chrono>

#include "cli/cargo.h"
#include "cli/terminal.h"
#include "common/agents/agent_traits.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "worker/model/endpoint.h"
#include "worker/shell_setting.h"
#include "worker/workspace/clone.h"
#include "worker/workspace/command_environment.h"
#include "worker/workspace/reclaim.h"

namespace afresh {
namespace {

constexpr Duration patience = std::chrono::seconds(20);
constexpr std::size_t lines_shown = 8;

// Unlike a TemporaryFolder, it goes even if a build left read-only folders in it.
class Scrap {
 public:
  Scrap() { fs::create_directory(path()); }
  Scrap(const Scrap&) = delete;
  Scrap& operator=(const Scrap&) = delete;
  ~Scrap() {
    try {
      remove_by_force(path());
    } catch (const std::exception& error) {
      terminal::say(fmt::format("warning: {}", error.what()));
    }
  }

  [[nodiscard]] fs::path path() const { return folder_.path() / "trial"; }

 private:
  TemporaryFolder folder_;
};

// On a terminal, a line that says what is taking the time.
class Meanwhile {
 public:
  explicit Meanwhile(const std::string& text) {
    if (look_.fitted) screen::set_footer({Line(text).clipped(look_.room().columns)});
  }
  Meanwhile(const Meanwhile&) = delete;
  Meanwhile& operator=(const Meanwhile&) = delete;
  ~Meanwhile() {
    if (look_.fitted) screen::set_footer({});
  }

 private:
  Look look_{{}, screen::Stream::err};
};

std::string last_lines(const std::string& output) {
  auto lines = split(trimmed(without_escapes(output)), '\n');
  if (lines.size() > lines_shown) lines.erase(lines.begin(), lines.end() - lines_shown);
  for (auto& line : lines) line = headline(line, 200);
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string named(const std::string& command) {
  return '`' + headline(command, 200) + '`';
}

Finding not_installed(const std::string& subject, const std::string& command,
                      const std::string& program) {
  return {subject, Health::failed,
          fmt::format("{} needs {}, which is not installed", named(command), program),
          "Install it, put it on PATH, or correct the command."};
}

Finding judged(const std::string& subject, const std::string& command, const CheckResult& result,
               Duration took) {
  if (result.passed) {
    return {subject, Health::ok,
            fmt::format("{} passes in {}", named(command), format_duration(took))};
  }
  if (!result.missing_program.empty())
    return not_installed(subject, command, result.missing_program);
  if (result.timed_out) {
    return {subject, Health::failed, named(command) + " ran past --check-timeout",
            "Raise check-timeout, or choose a quicker command.", last_lines(result.output)};
  }
  const auto detail = fmt::format("{} fails with status {}", named(command), result.exit_code);
  const std::string hint =
      "If it passes in your checkout, the clone lacks something: see --setup, "
      "--include-ignored and --allow-path.";
  if (subject == "setup") {
    return {subject, Health::failed, detail, "Correct it. " + hint, last_lines(result.output)};
  }
  return {subject, Health::warning, detail + ", so a run would take it as a goal", hint,
          last_lines(result.output)};
}

Furnishing furnishing_for(const RunSpec& spec, const Checkout& checkout, const Machine& machine) {
  const auto bring_lfs = [&checkout, base = spec.base](const auto& pointers,
                                                       const std::stop_token&) {
    for (const auto& [oid, file] : cargo_of(checkout, base).lfs) {
      const bool wanted = std::ranges::any_of(
          pointers, [id = oid](const auto& pointer) { return pointer.second.oid == id; });
      if (wanted) std::ignore = LfsStore(checkout.outgoing()).add(oid, file);
    }
  };
  return {spec.settings.workspace, [](const CommitId&) { return true; }, bring_lfs,
          machine.models.secrets};
}

ShellSetting setting_for(const RunSpec& spec, const Repository& objects, const Clone& clone,
                         const Machine& machine, const fs::path& caches) {
  SlotPaths slot{.files = clone.files(),
                 .scratch = clone.scratch(),
                 .borrowed = {objects.git_dir() / "objects"},
                 .commands = spec.checks,
                 .caches = caches};
  slot.commands.push_back(spec.settings.setup);
  for (const auto& folder : split(read_file(objects.git_dir() / "objects/info/alternates"), '\n')) {
    slot.borrowed.emplace_back(folder);
  }
  return shell_setting(spec.settings, machine, slot);
}

}  // namespace

Finding try_model(const Model& model, const Machine& machine, const std::stop_token& stop) {
  const auto endpoint = endpoint_of(model, machine.models);
  require_reachable(model, machine.models, stop);
  const auto enough = [](std::string_view) { return Flow::enough; };
  const auto response =
      HttpClient().send(endpoint.request("/models"), enough, {patience, patience}, stop);
  const auto where = machine.models.secrets.masked(endpoint.base_url);
  if (response.status == 401) {
    return {"model", Health::failed,
            fmt::format("{} {} for {}", where,
                        endpoint.key.empty() ? "wants a key" : "refuses the key", model.name),
            fmt::format("Set {} to a key that works there.", endpoint.protocol->key_variable)};
  }
  if (response.status == 0 || response.refused()) {
    return {"model", Health::warning,
            fmt::format(
                "{} lists no models ({}), so {} and its key are untried", where,
                response.status == 0 ? response.problem : fmt::format("HTTP {}", response.status),
                model.name),
            "See that the address is right. Most end in /v1."};
  }
  return {"model", Health::ok,
          fmt::format("{} at {}, with a window of {} tokens{}", model.name, where,
                      format_count(model.context_window),
                      model.price ? "" : "; no price is known, so no cap on cost holds")};
}

Finding try_agent(const Settings& settings, const Machine& machine, const std::stop_token& stop) {
  const Scrap scrap;
  Shell shell(shell_setting(settings, machine, {.files = scrap.path(), .scratch = scrap.path()}),
              stop);
  const auto& agent = settings.outside;
  if (const auto program = shell.missing_program(settings.agent, Shell::Role::agent)) {
    return {"agent", Health::failed, *program + " is not installed",
            agent.install.empty() ? "Install it, or correct --agent." : agent.install};
  }
  if (agent.probe.empty()) {
    return {"agent", Health::ok, agent_name(settings) + " is installed; its login is untried"};
  }
  if (shell.run_agent({agent.probe}, "", patience).succeeded()) {
    return {"agent", Health::ok, agent_name(settings) + " is installed and logged in"};
  }
  // A probe cannot know every way to log in.
  return {"agent", Health::warning, agent_name(settings) + " is installed, but seems logged out",
          agent.login.empty() ? "Log it in." : agent.login};
}

void look_for_programs(const RunSpec& spec, const Machine& machine, Findings& findings,
                       const std::stop_token& stop) {
  const Scrap scrap;
  SlotPaths slot{.files = scrap.path(), .scratch = scrap.path(), .commands = spec.checks};
  slot.commands.insert(slot.commands.end(), {spec.settings.setup, spec.task_check});
  Shell shell(shell_setting(spec.settings, machine, slot), stop);
  const auto look = [&](const std::string& subject, const std::string& command) {
    if (command.empty()) return;
    const auto program = shell.missing_program(command);
    findings.add(program ? not_installed(subject, command, *program)
                         : Finding{subject, Health::skipped, named(command) + " was not run"});
  };
  look("setup", spec.settings.setup);
  for (const auto& check : spec.checks) look("check", check);
  look("check", spec.task_check);
}

void try_checks(const RunSpec& spec, const Checkout& checkout, const Machine& machine,
                Findings& findings, const std::stop_token& stop) {
  const Scrap scrap;
  const auto& objects = checkout.outgoing();
  Clone clone(objects,
              Slot(scrap.path() / "clones", scrap.path() / "rivals", scrap.path() / "locks"),
              furnishing_for(spec, checkout, machine));
  const auto setting = setting_for(spec, objects, clone, machine, scrap.path() / "caches");
  const auto tidy = [&] { clone.check_out(spec.base, stop); };
  const auto attempt = [&](const std::string& subject, const std::string& command) {
    const Meanwhile meanwhile("Running " + named(command));
    tidy();
    const auto started = std::chrono::steady_clock::now();
    const auto result =
        run_check(setting, {command}, 1, spec.settings.limits.check_timeout, tidy, stop);
    findings.add(judged(
        subject, command, result,
        std::chrono::ceil<std::chrono::seconds>(std::chrono::steady_clock::now() - started)));
    return result.passed;
  };
  if (!spec.settings.setup.empty() && !attempt("setup", spec.settings.setup)) return;
  for (const auto& check : spec.checks) attempt("check", check);
}

}  // namespace afresh
