#include "common/gate/test_ids.h"

#include <algorithm>

#include "common/fnv1a.h"

namespace afresh {
namespace {

// Not fnmatch(3): the names of parameterised tests are full of brackets and backslashes.
bool wildcards_match(std::string_view glob, std::string_view text) {
  std::size_t in_glob = 0;
  std::size_t after_star = 0;
  std::size_t star_ends = 0;
  for (std::size_t at = 0; at < text.size();) {
    const bool more = in_glob < glob.size();
    if (more && glob[in_glob] == '*') {
      after_star = ++in_glob;
      star_ends = at;
    } else if (more && (glob[in_glob] == '?' || glob[in_glob] == text[at])) {
      ++in_glob;
      ++at;
    } else if (after_star > 0) {
      in_glob = after_star;
      at = ++star_ends;
    } else {
      return false;
    }
  }
  return glob.find_first_not_of('*', in_glob) == std::string_view::npos;
}

}  // namespace

std::string test_id(const TestReport& report, const TestResult& test) {
  return report.path + '\t' + test.name;
}

TestIdParts parts_of_test(std::string_view id) {
  TestIdParts parts;
  for (auto* part : {&parts.report, &parts.suite, &parts.name, &parts.twin}) {
    *part = id.substr(0, id.find('\t'));
    id.remove_prefix(std::min(id.size(), part->size() + 1));
  }
  return parts;
}

std::string test_label(std::string_view id) {
  const auto parts = parts_of_test(id);
  std::string label(parts.suite);
  label.append(label.empty() ? "" : " ").append(parts.name);
  if (!parts.twin.empty()) label.append(" #").append(parts.twin);
  return label;
}

bool names_test(std::string_view glob, std::string_view id) {
  const auto parts = parts_of_test(id);
  if (wildcards_match(glob, parts.name)) return true;
  const auto label = test_label(id);
  if (wildcards_match(glob, label)) return true;
  // Only a glob that spells out the colon means a report, or `*test*` would match by the path.
  const auto colon = glob.find(':');
  return colon != std::string_view::npos && wildcards_match(glob.substr(0, colon), parts.report) &&
         wildcards_match(glob.substr(colon + 1), label);
}

bool names_test(std::span<const std::string> globs, std::string_view id) {
  return std::ranges::any_of(globs, [&](std::string_view glob) { return names_test(glob, id); });
}

std::uint64_t test_print(std::string_view id) {
  return fnv1a(id);
}

}  // namespace afresh
