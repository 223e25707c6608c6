#include "sim/report.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "base/csv_cell.h"
#include "base/error.h"
#include "base/text.h"
#include "sim/markup.h"

namespace berth::sim {
namespace {

constexpr std::string_view kSimulated = "Simulated: these figures come from a model, not from running machines.";
constexpr std::string_view kStyle =
    "body{font:15px/1.5 system-ui,sans-serif;max-width:1120px;margin:2em auto;padding:0 1em;color:#222;background:#fff}"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}"
    "td,th{padding:.3em .8em;text-align:right;border-bottom:1px solid #ddd}tr>:first-child{text-align:left}"
    "figure{display:inline-block;vertical-align:top;width:520px;max-width:100%;margin:1.5em 1em 0 0}"
    "figcaption{font-weight:600}svg{font-size:12px}span{white-space:nowrap;font-size:13px;margin-right:.5em}";

std::vector<std::vector<std::string>> with_header(const Table& table, std::string Table::Heading::* name) {
  std::vector<std::vector<std::string>> rows(1);
  for (const auto& heading : table.headings) rows[0].push_back(heading.*name);
  rows.insert(rows.end(), table.rows.begin(), table.rows.end());
  return rows;
}

std::string aligned(const Table& table) {
  const auto rows = with_header(table, &Table::Heading::label);
  std::vector<std::size_t> widths(table.headings.size());
  for (const auto& row : rows) {
    for (std::size_t at = 0; at < widths.size(); ++at) widths[at] = std::max(widths[at], row.at(at).size());
  }
  std::string out;
  for (const auto& row : rows) {
    out += fmt::format("{:<{}}", printable(row[0]), widths[0]);
    for (std::size_t at = 1; at < widths.size(); ++at) out += fmt::format("  {:>{}}", printable(row[at]), widths[at]);
    out += '\n';
  }
  return out;
}

std::string as_csv(const Table& table) {
  std::string out;
  for (auto& row : with_header(table, &Table::Heading::key)) {
    for (auto& cell : row) {
      if (!parse_number(cell)) cell = csv_cell(cell);
    }
    out += join(row, ",") + '\n';
  }
  return out;
}

std::string as_html(const Report& report) {
  std::string out = fmt::format(
      "<!doctype html>\n<html lang='en'><meta charset='utf-8'><meta name='viewport' content='width=device-width'>\n"
      "<title>{0}</title><style>{1}</style>\n<h1>{0}</h1><p>{2}</p>\n",
      html_text(report.title), kStyle, kSimulated);
  for (const auto& table : report.tables) {
    out += fmt::format("<h2>{}</h2><table>\n", html_text(table.title));
    std::string_view tag = "th";
    for (const auto& row : with_header(table, &Table::Heading::label)) {
      out += "<tr>";
      for (const auto& cell : row) out += fmt::format("<{0}>{1}</{0}>", tag, html_text(cell));
      out += "</tr>\n";
      tag = "td";
    }
    out += "</table>\n";
  }
  for (const auto& plot : report.plots) out += as_figure(plot);
  out += "<h2>Method</h2><ul>\n";
  for (const auto& note : report.notes) out += fmt::format("<li>{}</li>\n", html_text(note));
  return out + "</ul></html>\n";
}

void save(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(path, std::ios::binary);
  file << text;
  file.close();
  if (!file) fail(Fault::kUnavailable, "cannot write {}", path.string());
}

}  // namespace

std::string as_text(const Report& report) {
  std::string out = fmt::format("{}\n{}\n", printable(report.title), kSimulated);
  for (const auto& table : report.tables) {
    out += '\n' + (report.tables.size() > 1 ? printable(table.title) + '\n' : "") + aligned(table);
  }
  out += '\n';
  for (const auto& note : report.notes) out += printable(note) + '\n';
  return out;
}

void write_report(const Report& report, const std::string& folder) {
  const std::filesystem::path path = folder;
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error)
    fail(Fault::kUnavailable, cause_of_failed_write(error.value()), "cannot make the folder {}: {}", folder,
         error.message());
  save(path / "report.html", as_html(report));
  for (const auto& table : report.tables) save(path / table.file, as_csv(table));
}

}  // namespace berth::sim
