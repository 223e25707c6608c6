// Running workloads as a table: a row for each.
#pragma once

#include "service/input/field.h"
#include "service/ledger/registration.h"

namespace berth::v1 {

inline constexpr std::size_t kMaxWorkloadsAtOnce = 250'000;

// The body of a PUT, with its name.
RunningWorkload read_running_workload(const Field& body);

// Throws Error, naming the line. A column that it does not know is an error too.
std::vector<RunningWorkload> read_workload_csv(std::string_view text);

}  // namespace berth::v1
