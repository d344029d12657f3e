#include "cli/written_report/compose.h"

#include "cli/written_report/front_page.h"
#include "cli/written_report/sections.h"
#include "common/limits.h"

namespace afresh {
namespace {

using namespace document;

constexpr ReportBounds for_file{1000, 100, 64 * limits::kib};
constexpr ReportBounds for_pull_request{100, 20, 4 * limits::kib};

Document assembled(Document front, std::vector<Section> sections) {
  std::erase_if(sections, [](const Section& section) {
    return section.passages.empty() && section.entries.empty() && section.footnote.empty();
  });
  front.sections = std::move(sections);
  return front;
}

}  // namespace

Document compose_report(const Material& material, const ReportContext& context) {
  const ReportSections all(material, context, for_file);
  return assembled(front_page(material, for_file.text_bytes),
                   {all.needs(), all.goal(), all.answer(), all.checks(), all.tests(), all.causes(),
                    all.next(), all.tasks(), all.files()});
}

std::string pull_request_text(const Material& material) {
  const ReportContext context{"--run " + material.status.run.text};
  // Less is said until it fits, since a text that was cut short could leave a fence open.
  for (auto bounds = for_pull_request;;
       bounds = {bounds.entries / 2, bounds.notable / 2, bounds.text_bytes / 2}) {
    const ReportSections all(material, context, bounds);
    // A pull request has its own list of files, and its own way to take the work.
    auto text = as_markdown(assembled(front_page(material, bounds.text_bytes),
                                      {all.needs(), all.goal(), all.answer(), all.checks(),
                                       all.tests(), all.causes(), all.tasks()}));
    if (text.size() <= pull_request_bytes || bounds.entries == 0) return text;
  }
}

}  // namespace afresh
