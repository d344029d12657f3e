#include "common/plan/plan.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "common/fnv1a.h"
#include "common/limits.h"
#include "common/plan/formats.h"
#include "common/sources/selection.h"
#include "common/text/lines.h"
#include "common/text/text.h"

namespace afresh {
namespace {

void require_utf8(std::string_view text) {
  const auto valid = valid_utf8(text);
  const auto* bad = std::min(std::ranges::mismatch(text, valid).in1, std::ranges::find(text, '\0'));
  if (bad == text.end()) return;
  throw SourceProblem(fmt::format("line {}: this is not UTF-8 text. Save the plan as UTF-8.",
                                  1 + std::count(text.begin(), bad, '\n')));
}

bool looks_like_json(std::string_view text, std::string_view name) {
  if (lower_case(name).ends_with(".json")) return true;
  if (lower_case(name).ends_with(".md")) return false;
  text = trimmed(without_byte_order_mark(text));
  return (text.starts_with('[') ? trimmed(text.substr(1)) : text).starts_with('{');
}

void give_keys(Plan& plan) {
  std::vector<std::string> headings;
  headings.reserve(plan.headings.size());
  for (const auto& heading : plan.headings) headings.push_back(fingerprint(heading));
  std::unordered_map<std::string, std::size_t> seen;
  for (auto& entry : plan.entries) {
    const auto& scope = entry.parent ? plan.entries[*entry.parent].key : headings[entry.heading];
    entry.key = fingerprint(entry.id.empty() ? scope + entry.title : lower_case(entry.id));
    if (const auto repeats = seen[entry.key]++; repeats > 0)
      entry.key += fmt::format("-{}", repeats);
  }
}

}  // namespace

void Plan::note_mistake(std::size_t line, std::string_view what) {
  if (mistake.empty()) mistake = fmt::format("line {}: {}", line, what);
}

void Plan::note_doubt(std::size_t line, std::string_view what) {
  constexpr std::size_t most = 10;
  if (notes.size() < most) notes.push_back(fmt::format("line {}: {}", line, what));
}

void throw_plan_too_large(std::string_view name) {
  throw SourceProblem(fmt::format("{} is over {} MiB. Split it into several plans.", name,
                                  limits::plan_bytes / limits::mib));
}

Plan read_plan(std::string text, std::string_view name) {
  if (text.size() > limits::plan_bytes) throw_plan_too_large(name);
  Plan plan{.text = std::move(text)};
  plan.is_json = looks_like_json(plan.text, name);
  try {
    require_utf8(plan.text);
    (plan.is_json ? read_prd : read_checklist)(plan);
  } catch (const SourceProblem& problem) {
    throw SourceProblem(fmt::format("{}, {}", name, problem.what()));
  }
  give_keys(plan);
  return plan;
}

std::string with_marks(const Plan& plan, const std::function<bool(const PlanEntry&)>& done) {
  std::string text;
  std::size_t copied = 0;
  for (const auto& entry : plan.entries) {
    const bool wanted = done(entry);
    if (wanted == entry.done) continue;
    text.append(plan.text, copied, entry.mark.offset - copied);
    copied = entry.mark.offset + entry.mark.size;
    if (!plan.is_json) {
      text += wanted ? 'x' : ' ';
    } else {
      text +=
          entry.mark.size == 0 ? fmt::format("\"passes\": {}, ", wanted) : fmt::to_string(wanted);
    }
  }
  return text.append(plan.text, copied);
}

std::string fingerprint(std::string_view text) {
  return fmt::format("{:016x}", fnv1a(text));
}

}  // namespace afresh
