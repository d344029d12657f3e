#include "cli/parser.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "cli/exit_status.h"
#include "cli/spelling.h"
#include "cli/terminal.h"
#include "common/errors.h"
#include "common/text/text.h"

namespace afresh {
namespace {

std::string footer(const std::string& example) {
  return "Example:\n  afresh " + example;
}

// CLI11 says "--jobs: 1 required TEXT missing", or "--jobs: At Most 1 required but received 2".
std::string plain_words(const std::string& mistake) {
  const auto flag = mistake.substr(0, mistake.find(':'));
  if (mistake.ends_with(" missing")) return flag + " needs a value";
  if (mistake.find(": At Most ") != std::string::npos) return flag + " can be given only once";
  return mistake;
}

}  // namespace

void Option::required() const {
  option_->required();
}

void Option::or_variable(const std::string& name) const {
  option_->envname(name);
}

template <class Value>
Option Verb::option(const std::string& names, const std::string& kind, Value& value,
                    const std::string& help) {
  // Empty means "not given" from here on, and an unset shell variable must not switch a flag off.
  const CLI::Validator filled(
      [](const std::string& text) { return trimmed(text).empty() ? "it is empty" : ""; }, "");
  return Option(*app_->add_option(names, value, help)
                     ->option_text(kind)
                     ->allow_extra_args(false)
                     ->check(filled)
                     ->group(heading_));
}

template Option Verb::option(const std::string&, const std::string&, std::string&,
                             const std::string&);
template Option Verb::option(const std::string&, const std::string&, std::vector<std::string>&,
                             const std::string&);

void Verb::flag(const std::string& names, bool& value, const std::string& help) {
  app_->add_flag(names, value, help)->group(heading_);
}

Parser::Parser(const std::string& purpose, const std::string& example)
    : app_(std::make_unique<CLI::App>(purpose, "afresh")) {
  app_->set_version_flag("--version", "afresh " AFRESH_VERSION);
  app_->footer(footer(example));
  app_->require_subcommand(0, 1);
  app_->allow_extras();
  app_->get_formatter()->column_width(32);
}

Parser::~Parser() = default;

Verb Parser::verb(const std::string& name, const std::string& purpose, const std::string& example,
                  Action action) {
  auto* app = app_->add_subcommand(name, purpose)->group("Verbs")->footer(footer(example));
  actions_[app] = std::move(action);
  return Verb(*app);
}

Parser::Action Parser::parse(std::vector<std::string> arguments) {
  std::ranges::reverse(arguments);
  try {
    app_->parse(arguments);
  } catch (const CLI::Success& help) {
    return [status = app_->exit(help)] { return status; };
  } catch (const CLI::ParseError& error) {
    refuse_leftovers();
    throw SettingsError(fmt::format("{}. See `{}`.", plain_words(error.what()), help_command()));
  }
  refuse_leftovers();
  if (&chosen() != app_.get()) return actions_.at(&chosen());
  terminal::say(app_->help());
  return [] { return exit_status::bad_usage; };
}

const CLI::App& Parser::chosen() const {
  const auto verbs = app_->get_subcommands();
  return verbs.empty() ? *app_ : *verbs.front();
}

std::string Parser::help_command() const {
  return &chosen() == app_.get() ? "afresh --help"
                                 : fmt::format("afresh {} --help", chosen().get_name());
}

// A misspelt limit must never pass for part of the prompt, or for no limit.
void Parser::refuse_leftovers() const {
  auto leftovers = app_->remaining(true);
  std::erase(leftovers, "--");
  if (leftovers.empty()) return;
  const auto word = leftovers.front().substr(0, leftovers.front().find('='));
  const bool is_flag = word.starts_with('-');
  if (!is_flag && &chosen() != app_.get()) {
    throw SettingsError(
        fmt::format("'{}' is one argument too many. Put a prompt, a command or a glob in quotes, "
                    "and see `{}`.",
                    headline(leftovers.front(), 60), help_command()));
  }
  std::vector<std::string> known;
  for (const auto* option : chosen().get_options()) known.push_back(option->get_name());
  for (const auto& [verb, action] : actions_) known.push_back(verb->get_name());
  const auto nearest = nearest_spelling(word, known);
  throw SettingsError(
      fmt::format("there is no {} '{}'. {}", is_flag ? "flag" : "verb", headline(word, 60),
                  nearest && nearest != word ? fmt::format("Did you mean {}?", *nearest)
                                             : fmt::format("See `{}`.", help_command())));
}

}  // namespace afresh
