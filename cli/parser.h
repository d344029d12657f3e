#pragma once
// Reads a command line of verbs and flags, and words its mistakes. grammar.cpp says which there
// are.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace afresh {

class Option {
 public:
  explicit Option(CLI::Option& option) : option_(&option) {}

  void required() const;
  void or_variable(const std::string& name) const;

 private:
  CLI::Option* option_;
};

// Declares the flags of one verb, under the heading that was named last.
class Verb {
 public:
  explicit Verb(CLI::App& app) : app_(&app) {}

  void heading(std::string text) { heading_ = std::move(text); }

  // Value is a string, or a vector of them for a flag that repeats.
  template <class Value>
  Option option(const std::string& names, const std::string& kind, Value& value,
                const std::string& help);

  void flag(const std::string& names, bool& value, const std::string& help);

 private:
  CLI::App* app_;
  std::string heading_ = "Options";
};

class Parser {
 public:
  using Action = std::function<int()>;

  Parser(const std::string& purpose, const std::string& example);
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser();

  // For the flags that may stand before a verb.
  Verb top() { return Verb(*app_); }

  Verb verb(const std::string& name, const std::string& purpose, const std::string& example,
            Action action);

  // Fills in the flags' values, and returns the verb's action, or, having printed help, one that
  // only gives the exit status. Throws SettingsError.
  Action parse(std::vector<std::string> arguments);

 private:
  [[nodiscard]] const CLI::App& chosen() const;
  [[nodiscard]] std::string help_command() const;
  void refuse_leftovers() const;

  std::unique_ptr<CLI::App> app_;
  std::map<const CLI::App*, Action> actions_;
};

}  // namespace afresh
