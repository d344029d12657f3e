#include "cli/first_run/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/exit_status.h"
#include "cli/json_parts.h"
#include "cli/terminal.h"
#include "common/text/text.h"
#include "common/text/units.h"

namespace afresh {
namespace {

std::string_view word_for(Health verdict) {
  constexpr std::array words{"ok", "skipped", "warning", "failed"};
  return words.at(static_cast<std::size_t>(verdict));
}

Lines lines_of(const Finding& finding, std::size_t columns) {
  constexpr std::array inks{Ink::green, Ink::dim, Ink::yellow, Ink::red};
  constexpr std::size_t verdict_width = 9;
  constexpr std::size_t indent = 19;
  constexpr std::size_t narrowest = 20;
  Lines lines;
  const auto add = [&](const std::string& text, const std::string& mark, Ink ink) {
    for (const auto& whole : split(text, '\n')) {
      for (const auto& part :
           Line(mark + whole, ink).wrapped(std::max(columns, indent + narrowest) - indent)) {
        Line line;
        if (lines.empty()) {
          line.add(word_for(finding.verdict), inks.at(static_cast<std::size_t>(finding.verdict)));
          line.pad_to(verdict_width).add(finding.subject, Ink::bold);
        }
        lines.push_back(line.pad_to(indent).add(part));
      }
    }
  };
  add(finding.detail, "", Ink::plain);
  add(finding.output, "| ", Ink::dim);
  if (!finding.fix.empty()) add("Fix: " + finding.fix, "", Ink::plain);
  return lines;
}

json_parts::Json json_of(const Finding& finding) {
  return {{"subject", finding.subject},
          {"verdict", word_for(finding.verdict)},
          {"detail", finding.detail},
          {"fix", json_parts::or_null(finding.fix)},
          {"output", json_parts::or_null(finding.output)}};
}

}  // namespace

Finding failure(const std::string& subject, const std::string& error) {
  const auto stop = error.find(". ");
  if (stop == std::string::npos) return {subject, Health::failed, error};
  return {subject, Health::failed, error.substr(0, stop), error.substr(stop + 2)};
}

void Findings::add(Finding finding) {
  if (!json_) look_.write(lines_of(finding, look_.room().columns));
  all_.push_back(std::move(finding));
}

int Findings::conclude() const {
  const auto count = [&](Health verdict) {
    return static_cast<std::uint64_t>(std::ranges::count(all_, verdict, &Finding::verdict));
  };
  const auto failed = count(Health::failed);
  const auto warnings = count(Health::warning);
  if (json_) {
    json_parts::print({{"ok", failed == 0}, {"findings", json_parts::list_of(all_, json_of)}});
  } else if (failed > 0) {
    terminal::print(fmt::format("\n{} to mend before a run.", counted(failed, "problem")));
  } else {
    terminal::print(fmt::format("\nReady{}. Next: afresh run \"your goal\"",
                                warnings == 0 ? "" : ", with " + counted(warnings, "warning")));
  }
  return failed == 0 ? exit_status::done : exit_status::work_left;
}

}  // namespace afresh
