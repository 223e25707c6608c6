// One report on a period, in words and tables, for people who do not run berth.
#pragma once

#include "base/json_fields.h"
#include "service/answers/review.h"
#include "service/config/config.h"

namespace berth::answers {

struct ReportSection {
  std::string title;
  std::string basis;  // "Measured", "Recorded" or "Predicted".
  std::vector<std::string> paragraphs;
  std::vector<std::string> heads;
  std::vector<std::vector<std::string>> rows;
};

struct Report {
  std::string title;
  std::string subtitle;
  std::vector<ReportSection> sections;
};

void json_fields(const auto& field, ConstOrNot<ReportSection> auto& section) {
  field("title", section.title);
  field("basis", section.basis);
  field("paragraphs", section.paragraphs);
  field("heads", section.heads);
  field("rows", section.rows);
}

Report write_report(const Review& review, const Fleet& fleet, const Config& config, Period period, const TimeZone& zone,
                    std::string_view zone_name);

// A page that needs no other file, and has no script.
std::string report_page(const Report& report);

}  // namespace berth::answers
