// The report as HTML. Every text passes through `element`, which escapes it.
#include "base/text.h"
#include "service/answers/report.h"

namespace berth::answers {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { max-width: 920px; margin: 0 auto; padding: 16px; background: #fff; color: #18232e; font: 15px/1.45 system-ui, sans-serif; }
h1 { font-size: 22px; } h2 { display: inline; margin-right: 10px; font-size: 17px; }
section { margin-top: 28px; } p { margin: 8px 0; overflow-wrap: anywhere; } div { overflow-x: auto; }
small { padding: 2px 8px; border-radius: 4px; background: #e4e9ee; }
table { width: 100%; min-width: 720px; border-collapse: collapse; font-size: 14px; }
th, td { padding: 4px 12px 4px 0; border-bottom: 1px solid #d7dee5; text-align: left; vertical-align: top; }
td { min-width: 5.5em; max-width: 26em; overflow-wrap: break-word; } th { color: #566574; font-weight: 500; }
</style>
)";

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escape_html(printable(text)));
}

std::string table_row(std::string_view tag, std::span<const std::string> cells) {
  std::string html = "<tr>";
  for (const std::string& cell : cells) html += element(tag, cell);
  return html + "</tr>\n";
}

}  // namespace

std::string report_page(const Report& report) {
  std::string html = fmt::format("{}{}</head><body>\n{}\n{}\n", kHead, element("title", report.title),
                                 element("h1", report.title), element("p", report.subtitle));
  for (const ReportSection& section : report.sections) {
    html += "<section>" + element("h2", section.title) + element("small", section.basis) + '\n';
    for (const std::string& paragraph : section.paragraphs) html += element("p", paragraph) + '\n';
    if (!section.rows.empty()) {
      html += "<div><table>" + table_row("th", section.heads);
      for (const auto& row : section.rows) html += table_row("td", row);
      html += "</table></div>";
    }
    html += "</section>\n";
  }
  return html + "</body></html>\n";
}

}  // namespace berth::answers
