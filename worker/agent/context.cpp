#include "worker/agent/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/spend.h"
#include "common/text/file_placeholder.h"
#include "common/text/text.h"

namespace afresh {
namespace {

// Less than this of a section would say nothing.
constexpr std::size_t least_section_tokens = 16;

struct Section {
  std::string_view heading{};
  std::string text{};

  [[nodiscard]] std::string whole() const { return fmt::format("\n\n# {}\n{}", heading, text); }
};

std::vector<Section> sections_of(const TaskOrder& task, const std::string& diffstat) {
  std::string handovers;
  for (const auto& handover : task.handovers) {
    handovers += fmt::format("{}: {}\n", handover.task.text, handover.summary);
  }
  std::string checks;
  for (const auto& check : task.checks) checks += display(check) + "\n";
  for (const auto& check : task.gate) checks += display({.text = check}) + "\n";

  std::vector<Section> sections{
      {"The wider goal, of which your task is one part", task.goal},
      {"From earlier tasks", handovers},
      {"Commands that will judge your work (run them with bash before you finish)",
       task.research ? "" : checks},
      {"Paths that you must not change", fmt::format("{}", fmt::join(task.protect, "\n"))},
      {"Your notes so far", task.notes},
      {"Your changes so far", diffstat},
      {"Why the task is not done yet", task.failure}};
  for (auto& section : sections) section.text = valid_utf8(trimmed(section.text));
  std::erase_if(sections, [](const Section& section) { return section.text.empty(); });
  return sections;
}

// Each section gets an equal share, and what a short one leaves goes to the longer ones.
void trim_to_fit(std::vector<Section>& sections, std::size_t tokens) {
  std::vector<std::pair<std::size_t, Section*>> by_size;
  by_size.reserve(sections.size());
  for (auto& section : sections) by_size.emplace_back(estimate_tokens(section.whole()), &section);
  std::ranges::sort(by_size);
  auto waiting = by_size.size();
  for (const auto& [size, section] : by_size) {
    const auto share = tokens / waiting--;
    if (size > share) {
      const auto for_text = less(share, estimate_tokens(Section{section->heading}.whole()));
      section->text =
          for_text < least_section_tokens ? "" : excerpt_tokens(section->text, for_text);
    }
    if (!section->text.empty()) tokens = less(tokens, estimate_tokens(section->whole()));
  }
}

}  // namespace

std::string describe_task(const TaskOrder& task, const std::string& diffstat,
                          std::size_t spare_tokens) {
  auto sections = sections_of(task, diffstat);
  trim_to_fit(sections, spare_tokens);
  auto text = "# Your task\n" + task.brief;
  for (const auto& section : sections) {
    if (!section.text.empty()) text += section.whole();
  }
  return text;
}

}  // namespace afresh
