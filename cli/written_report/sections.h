#pragma once
// The sections of a written report.

#include "cli/report.h"
#include "cli/written_report/document.h"
#include "cli/written_report/material.h"

namespace afresh {

struct ReportBounds {
  std::size_t entries;  // Tasks, and files.
  std::size_t notable;  // Needs, causes and tests.
  std::size_t text_bytes;
};

// One with nothing to say has no passage, entry or footnote.
class ReportSections {
 public:
  // Keeps references to the first two.
  ReportSections(const Material& material, const ReportContext& context, ReportBounds bounds)
      : material_(material), status_(material.status), context_(context), bounds_(bounds) {}

  [[nodiscard]] document::Section needs() const;
  [[nodiscard]] document::Section goal() const;
  [[nodiscard]] document::Section answer() const;
  [[nodiscard]] document::Section checks() const;
  [[nodiscard]] document::Section tests() const;
  [[nodiscard]] document::Section causes() const;
  [[nodiscard]] document::Section next() const;
  [[nodiscard]] document::Section tasks() const;
  [[nodiscard]] document::Section files() const;

 private:
  void add(std::vector<document::Passage>& passages, std::string label, std::string_view text,
           document::Style style = document::Style::prose) const;
  void add_unlanded(document::Entry& entry, const TaskView& task) const;
  [[nodiscard]] document::Entry need_of(const TaskView& task) const;
  [[nodiscard]] document::Entry entry_of(const TaskView& task) const;

  const Material& material_;
  const RunStatus& status_;
  const ReportContext& context_;
  ReportBounds bounds_;
};

}  // namespace afresh
