#include "cli/written_report/material.h"

#include <algorithm>
#include <set>
#include <utility>

#include "cli/homecoming.h"
#include "cli/run_facts.h"
#include "cli/session.h"
#include "cli/view/full_status.h"
#include "cli/view/patch_lines.h"
#include "common/edition.h"
#include "common/limits.h"
#include "common/task_states.h"

namespace afresh {
namespace {

constexpr std::uint32_t most_patch_read = 12 * limits::mib;
constexpr std::size_t most_unlanded = 20;
constexpr std::uint32_t unlanded_bytes = 16 * limits::kib;

// Each line with its newline, and its kind. Binary data is left out.
template <class Visit>
void for_each_line(std::string_view patch, Visit visit) {
  for (PatchLines kinds; !patch.empty();) {
    const auto line = patch.substr(0, std::min(patch.find('\n'), patch.size() - 1) + 1);
    patch.remove_prefix(line.size());
    if (const auto kind = kinds.kind_of(line); kind != PatchLine::binary_data) visit(line, kind);
  }
}

void read_patches(Session& session, Material& material) {
  const auto& change = material.change;
  std::string patch;
  bool more = change.file_count > 0;
  while (more && patch.size() < most_patch_read) {
    // By its ends, as the branch of a running run moves between pages.
    const auto page = session.connection().call<Diff>(
        GetDiff{session.run, {}, change.from, change.to, patch.size(), most_patch_read});
    patch += page.patch;
    more = page.more;
  }
  material.patches = patches_by_file(patch);
  if (more && !material.patches.empty()) material.patches.pop_back();
}

void read_unlanded(Session& session, Material& material) {
  for (const auto& task : material.status.tasks) {
    if (material.unlanded.size() == most_unlanded) return;
    const bool waits = task.awaits_review || is_stuck(task.state);
    if (!waits || task.unlanded.empty()) continue;
    const auto diff = session.connection().call<Diff>(
        GetDiff{.run = session.run, .task = task.id.text, .max_bytes = unlanded_bytes});
    auto& shown = material.unlanded[task.id];
    for_each_line(diff.patch, [&](std::string_view line, PatchLine) { shown += line; });
    if (diff.more) shown += "\n[... cut ...]";
  }
}

void read_curves(Session& session, Material& material, Time start) {
  const bool priced = has_cost(material.status);
  std::set<std::uint32_t> done;
  Duration now{};
  ReadLog request{.run = session.run, .marks = true};
  for (bool more = true; more;) {
    const auto page = session.connection().call<LogPage>(request);
    for (const auto& entry : page.entries) {
      if (!entry.mark) continue;
      const auto& mark = *entry.mark;
      now = std::max(now, entry.time - start);
      if (mark.kind == MarkKind::spend) {
        const auto tokens = mark.spent.input_tokens + mark.spent.output_tokens;
        material.spent.push_back({now, priced ? mark.spent.micro_usd : tokens});
      } else if (mark.kind == MarkKind::task && mark.state == TaskState::done) {
        done.insert(mark.number);
        material.done.push_back({now, done.size()});
      }
    }
    request.from = page.next;
    more = page.more;
  }
  for (auto* curve : {&material.done, &material.spent}) {
    if (!curve->empty()) curve->push_back({now, curve->back().value});
  }
}

}  // namespace

std::vector<std::string> patches_by_file(std::string_view patch) {
  std::vector<std::string> patches;
  std::string_view header;
  for_each_line(patch, [&](std::string_view line, PatchLine kind) {
    if (kind == PatchLine::file) {
      // A file that became a link has the same header twice.
      if (std::exchange(header, line) != line) patches.emplace_back();
    } else if (!patches.empty() && kind != PatchLine::naming && kind != PatchLine::binary_start) {
      patches.back() += line;
    }
  });
  return patches;
}

Material outline_of(Session& session, RunStatus status) {
  Material material{with_overview(session, std::move(status))};
  if (makes_branch(material.status.spec)) {
    session.require_edition(oversight_edition);
    material.change = session.connection().call<Diff>(
        GetDiff{session.run, {}, material.status.spec.base, material.status.head});
  }
  return material;
}

Material material_of(Session& session) {
  auto material = outline_of(session, session.status());
  read_patches(session, material);
  read_unlanded(session, material);
  if (const auto& overview = material.status.overview)
    read_curves(session, material, overview->started);
  return material;
}

}  // namespace afresh
