#include "worker/junit/junit.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <pugixml.hpp>

#include "common/gate/attempts.h"
#include "common/gate/test_ids.h"
#include "common/limits.h"
#include "common/text/text.h"

namespace afresh {
namespace {

constexpr std::size_t max_name_bytes = 500;
constexpr std::size_t message_bytes = 500;

enum class Dialect : std::uint8_t { plain, pytest, jest, surefire, nextest };

std::string_view attribute(const pugi::xml_node& node, const char* name) {
  return trimmed(node.attribute(name).value());
}

bool has(const pugi::xml_node& node, const char* child) {
  return !node.child(child).empty();
}

Dialect dialect_of(const pugi::xml_node& root, const pugi::xml_node& suite) {
  if (attribute(suite, "name") == "pytest") return Dialect::pytest;
  if (attribute(root, "name") == "jest tests") return Dialect::jest;
  if (attribute(root, "name") == "nextest-run" || !attribute(root, "uuid").empty()) {
    return Dialect::nextest;
  }
  const auto schema = attribute(root, "xsi:noNamespaceSchemaLocation");
  return schema.find("maven") == std::string_view::npos ? Dialect::plain : Dialect::surefire;
}

// pytest joins folders, the module and classes with dots. Classes are told by their capitals.
std::string node_id(std::string_view classname, std::string_view name) {
  const auto parts = split(classname, '.');
  auto classes = parts.end();
  while (classes - parts.begin() > 1 &&
         std::isupper(static_cast<unsigned char>(classes[-1][0])) != 0)
    --classes;
  return fmt::format("{}.py::{}{}{}", fmt::join(parts.begin(), classes, "/"),
                     fmt::join(classes, parts.end(), "::"),
                     classes == parts.end() ? "" : "::", name);
}

// One line of bounded length, and still distinct from any other.
std::string id_part(std::string_view text) {
  auto part = replace_all(replace_all(printable(text), "\t", "\\t"), "\n", "\\n");
  if (part.size() <= max_name_bytes) return part;
  return fmt::format("{}{:016x}", headline(part, max_name_bytes), test_print(part));
}

std::string name_of_case(const pugi::xml_node& test, Dialect dialect) {
  const auto classname = attribute(test, "classname");
  const auto name = attribute(test, "name");
  const auto joined = [](std::string_view suite, std::string_view own) {
    return id_part(suite) + '\t' + id_part(own);
  };
  if (name.empty()) return joined("", classname.empty() ? "(outside any test)" : classname);
  if (dialect == Dialect::nextest) return joined(classname, name);
  const auto suite = dialect == Dialect::jest ? attribute(test, "file") : "";
  if (classname.empty() || classname == name) return joined(suite, name);
  if (dialect == Dialect::pytest) return joined("", node_id(classname, name));
  return joined(suite,
                fmt::format("{}{}{}", classname, dialect == Dialect::surefire ? '#' : '.', name));
}

// The case stands for a file or a class whose tests could not be run.
bool is_stand_in(const pugi::xml_node& test, Dialect dialect) {
  const auto classname = attribute(test, "classname");
  const auto name = attribute(test, "name");
  return name.empty() || (dialect == Dialect::pytest && classname.empty()) ||
         (dialect == Dialect::jest && classname == "Test suite failed to run") ||
         (dialect == Dialect::surefire && (name == "initializationError" || name == classname));
}

TestOutcome outcome_of(const pugi::xml_node& test, Dialect dialect) {
  const auto status = attribute(test, "status");
  // A test that failed every rerun has one of these beside its rerunFailure or rerunError.
  if (has(test, "failure") || has(test, "error") || status.starts_with("fail")) {
    return is_stand_in(test, dialect) ? TestOutcome::error : TestOutcome::failed;
  }
  if (has(test, "skipped") || status == "notrun" || status == "disabled" || status == "skipped" ||
      attribute(test, "result") == "skipped") {
    return TestOutcome::skipped;
  }
  const bool flaky = has(test, "flakyFailure") || has(test, "flakyError");
  return flaky ? TestOutcome::flaky : TestOutcome::passed;
}

std::string message_of(const pugi::xml_node& test) {
  const auto cause = test.child(has(test, "failure") ? "failure" : "error");
  // The text is mostly the message and where it arose. CTest has only the output.
  for (const auto text : {trimmed(cause.text().get()), trimmed(test.child_value("system-out")),
                          attribute(cause, "message")}) {
    if (!text.empty()) return excerpt(text, message_bytes);
  }
  return {};
}

class Collector : public pugi::xml_tree_walker {
 public:
  bool for_each(pugi::xml_node& node) override {
    if (depth() == 0) root_ = node;
    if (std::string_view(node.name()) != "testcase") return true;
    if (++count_ > limits::tests_per_gate) throw BadReport(too_many_tests());
    const auto dialect = dialect_of(root_, node.parent());
    TestResult test{name_of_case(node, dialect), outcome_of(node, dialect)};
    if (is_failure(test.outcome)) test.message = message_of(node);
    auto& namesakes = by_name_[test.name];
    // pytest's names are unique. It writes a case again for a rerun or a failed teardown.
    if (dialect != Dialect::pytest || namesakes.empty()) {
      namesakes.push_back(std::move(test));
    } else if (!is_failure(namesakes.front().outcome)) {
      namesakes.front() = std::move(test);
    }
    return true;
  }

  // Namesakes come in any order, so they are numbered with those that pass first.
  std::vector<TestResult> take_tests() {
    std::vector<TestResult> tests;
    for (auto& [name, namesakes] : by_name_) {
      std::ranges::sort(namesakes, {}, [](const TestResult& test) {
        return std::pair(!is_pass(test.outcome), test.outcome);
      });
      for (std::size_t i = 0; i < namesakes.size(); ++i) {
        if (i > 0) namesakes[i].name += fmt::format("\t{}", i + 1);
        tests.push_back(std::move(namesakes[i]));
      }
    }
    return tests;
  }

 private:
  pugi::xml_node root_;
  std::size_t count_ = 0;
  std::map<std::string, std::vector<TestResult>> by_name_;
};

}  // namespace

TestReport parse_junit(const std::string& path, std::string_view xml) {
  const auto shown = id_part(path);
  pugi::xml_document document;
  const auto parsed = document.load_buffer(xml.data(), xml.size());
  if (parsed.status == pugi::status_no_document_element) {
    throw BadReport(fmt::format("{}, line 1: the report {}.", shown,
                                trimmed(xml).empty() ? "is empty" : "is not XML"));
  }
  if (parsed.status != pugi::status_ok) {
    const auto line = std::ranges::count(xml.substr(0, parsed.offset), '\n') + 1;
    throw BadReport(
        fmt::format("{}, line {}: broken XML ({}).", shown, line, parsed.description()));
  }
  const std::string_view root = document.document_element().name();
  if (root != "testsuites" && root != "testsuite") {
    throw BadReport(fmt::format("{} is not a JUnit report: it starts with <{}>, not <testsuite>.",
                                shown, id_part(root)));
  }
  Collector collector;
  document.traverse(collector);
  return {shown, collector.take_tests()};
}

}  // namespace afresh
