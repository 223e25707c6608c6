// What any experiment hands back, and the forms in which it is written. The writers escape all text.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace berth::sim {

struct Table {
  struct Heading {
    std::string label;
    std::string key;  // In a CSV file.
  };
  std::string title;
  std::string file;  // Such as "results.csv".
  std::vector<Heading> headings;
  std::vector<std::vector<std::string>> rows;  // The first cell names the row.
};

struct PlotSeries {
  std::string name;
  std::vector<std::pair<double, double>> points;
};

struct Plot {
  enum class Kind { kLines, kBars };  // A bar is as long as the y of its series' first point.
  Kind kind = Kind::kLines;
  std::string title;
  std::string x_label;
  std::vector<PlotSeries> series;
};

struct Report {
  std::string title;
  std::vector<Table> tables;
  std::vector<Plot> plots;
  std::vector<std::string> notes;  // The inputs and assumptions behind the figures.
};

std::string as_text(const Report& report);
// Writes report.html, which refers to no other file, and each table's CSV file. Throws Error.
void write_report(const Report& report, const std::string& folder);

}  // namespace berth::sim
