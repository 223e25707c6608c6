// The part of an import's reply that says how its table was read.
#pragma once

#include "base/json_writer.h"
#include "service/input/resource_table.h"

namespace berth::v1 {

inline void write_report(JsonWriter& out, const TableReport& report) {
  if (!report.warnings.empty()) out.field("warnings", report.warnings);
  if (report.columns.empty()) return;
  out.object("columns", [&] {
    for (const auto& [heading, reading] : report.columns) out.field(heading, reading);
  });
}

}  // namespace berth::v1
