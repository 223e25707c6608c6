// Running workloads as a table: a row for each.
#pragma once

#include "service/input/field.h"
#include "service/input/resource_table.h"
#include "service/placing/bulk_registration.h"

namespace berth::v1 {

inline constexpr std::size_t kMaxWorkloadsAtOnce = 250'000;

struct WorkloadUpload {
  std::vector<RunningWorkload> workloads;
  UploadRules rules;
  TableReport report;
  std::size_t skipped = 0;  // Rows that stand for no workload, such as templates.
};

// The body of a PATCH with its name, merged into the fleet's workload of that name if there is one.
RunningWorkload read_running_workload(const Field& body, const Fleet& fleet, bool replaces);

// Throws Error, naming the line. A column that it does not know is an error too, unless the table is a known export.
WorkloadUpload read_workload_table(ResourceTable table, const Fleet& fleet, bool replaces);

}  // namespace berth::v1
