#include <fmt/format.h>
#include <sodium.h>

#include <algorithm>
#include <array>

#include "cli/view/patch_lines.h"
#include "cli/written_report/document.h"
#include "common/text/text.h"
#include "common/text/units.h"
#include "prompts/report_style.h"

namespace afresh::document {
namespace {

constexpr double chart_width = 400;
constexpr double chart_height = 100;

std::string escaped(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
}

// Empty if it would hold nothing.
std::string element(std::string_view tag, std::string_view kind, std::string_view html) {
  if (html.empty()) return {};
  if (kind.empty()) return fmt::format("<{0}>{1}</{0}>", tag, html);
  return fmt::format(R"(<{0} class="{1}">{2}</{0}>)", tag, kind, html);
}

std::string class_of(Tone tone) {
  return std::array{"plain", "good", "warn", "bad"}.at(static_cast<std::size_t>(tone));
}

// The page may use its own style sheet, and nothing else.
std::string policy() {
  const std::vector<unsigned char> style(prompts::report_style.begin(),
                                         prompts::report_style.end());
  std::array<unsigned char, crypto_hash_sha256_BYTES> hash{};
  crypto_hash_sha256(hash.data(), style.data(), style.size());
  std::array<char, 2 * hash.size()> encoded{};
  return fmt::format(
      "default-src 'none'; style-src 'sha256-{}'; base-uri 'none'; form-action 'none'",
      sodium_bin2base64(encoded.data(), encoded.size(), hash.data(), hash.size(),
                        sodium_base64_VARIANT_ORIGINAL));
}

std::string_view class_of(PatchLine kind) {
  if (kind == PatchLine::added) return "added";
  if (kind == PatchLine::removed) return "removed";
  return kind == PatchLine::context ? "" : "hunk";
}

std::string block(const Passage& passage) {
  if (passage.style == Style::name) {
    return element(
        "p", "fact",
        element("b", "", passage.label) + element("code", "", escaped(legible_line(passage.text))));
  }
  const auto text = escaped(legible(passage.text));
  const auto label = element("h3", "", passage.label);
  if (passage.style != Style::diff)
    return label + element("pre", passage.style == Style::prose ? "prose" : "output", text);
  std::string lines;
  PatchLines kinds;
  for (const auto& line : split(text, '\n'))
    lines += element("span", class_of(kinds.kind_of(line)), line + "\n");
  return label + element("pre", "diff", lines);
}

std::string row(const Entry& entry) {
  const auto head = element("span", "badge " + class_of(entry.tone), entry.badge) +
                    element("span", "name",
                            element("code", "", escaped(legible_line(entry.id))) +
                                element("bdi", "", escaped(legible_line(entry.title)))) +
                    element("span", "remark", entry.remark);
  if (entry.passages.empty()) return element("div", "row", head) + "\n";
  std::string body;
  for (const auto& passage : entry.passages) body += block(passage);
  return fmt::format("<details{}>{}{}</details>\n", entry.unfolded ? " open" : "",
                     element("summary", "row", head), element("div", "body", body));
}

std::string part(const Section& section, std::size_t number) {
  std::string passages;
  for (const auto& passage : section.passages) passages += block(passage);
  std::string rows;
  for (const auto& entry : section.entries) rows += row(entry);
  return fmt::format("<section id=\"s{}\"><h2>{}</h2>{}{}{}{}</section>\n", number, section.heading,
                     element("p", "remark", section.remark), element("div", "card text", passages),
                     element("div", section.literal ? "card literal" : "card", rows),
                     element("p", "remark", section.footnote));
}

std::string bar(const std::vector<Share>& shares) {
  std::uint64_t total = 0;
  std::string pieces;
  std::string legend;
  for (const auto& share : shares) {
    pieces += fmt::format(R"(<rect class="{}" x="{}" width="{}" height="1"/>)",
                          class_of(share.tone), total, share.count);
    legend += element("li", class_of(share.tone), format_count(share.count) + " " + share.label);
    total += share.count;
  }
  if (total == 0) return {};
  return fmt::format(
      R"(<svg class="bar" viewBox="0 0 {} 1" preserveAspectRatio="none" aria-hidden="true">{}</svg>{})",
      total, pieces, element("ul", "legend", legend));
}

// As steps, with at most one for each unit of the width.
std::string chart(const Curve& curve) {
  const auto span = std::max(curve.points.back().since_start, Duration(1));
  const auto top =
      std::max<std::uint64_t>(std::ranges::max(curve.points, {}, &Point::value).value, 1);
  const auto x_of = [&](const Point& point) {
    return static_cast<int>(chart_width * static_cast<double>(point.since_start.count()) /
                            static_cast<double>(span.count()));
  };
  auto path = fmt::format("M0 {}", chart_height);
  for (auto point = curve.points.begin(); point != curve.points.end(); ++point) {
    if (point + 1 != curve.points.end() && x_of(*point) == x_of(*(point + 1))) continue;
    const auto height = static_cast<double>(point->value) / static_cast<double>(top);
    path += fmt::format("H{}V{:.1f}", x_of(*point), chart_height * (1 - height));
  }
  return fmt::format(R"(<figure class="card"><figcaption><span>{0}</span><b>{1}</b></figcaption>)"
                     R"(<svg viewBox="0 0 {2} {3}" preserveAspectRatio="none" aria-hidden="true">)"
                     R"(<path class="area" d="{4}V{3}Z"/><path class="line" d="{4}"/></svg>)"
                     R"(<div class="axis"><span>start</span><span>{5}</span></div></figure>)",
                     curve.label, curve.top, chart_width, chart_height, path,
                     format_duration(span));
}

std::string header(const Document& document) {
  std::string figures;
  for (const auto& figure : document.figures) {
    figures += element("div", "card",
                       element("dt", "", figure.label) + element("dd", "value", figure.value) +
                           element("dd", "remark", figure.remark));
  }
  std::string charts;
  for (const auto& curve : document.curves) charts += chart(curve);
  const auto verdict =
      fmt::format("Run {} {}", escaped(legible_line(document.run)), document.verdict);
  return element("header", "",
                 element("p", "verdict " + class_of(document.tone), verdict) +
                     element("h1", "", escaped(legible_line(document.title))) +
                     element("p", "outcome", document.outcome) +
                     element("pre", "prose reason " + class_of(document.tone),
                             escaped(legible(document.reason))) +
                     bar(document.shares) + element("dl", "figures", figures) +
                     element("div", "charts", charts));
}

}  // namespace

std::string as_html(const Document& document) {
  std::string links;
  std::string sections;
  for (std::size_t number = 0; number < document.sections.size(); ++number) {
    const auto& section = document.sections[number];
    links += fmt::format(R"(<a href="#s{}">{}</a>)", number, section.heading);
    sections += part(section, number);
  }
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Run {} {} · afresh</title>
<style>{}</style>
</head>
<body>
{}
<nav>{}</nav>
<main>
{}</main>
<footer>{}</footer>
</body>
</html>
)",
                     policy(), escaped(legible_line(document.run)), document.verdict,
                     prompts::report_style, header(document), links, sections, document.footer);
}

}  // namespace afresh::document
