// A made-up fleet as an operator has it on the first day: dense hosts, no classes, and a week of CPU history.
#pragma once

#include <string>

namespace berth::cli {

// The bodies for POST /v1/nodes, /v1/workloads and /v1/telemetry.
struct DenseFleetFiles {
  std::string hosts;
  std::string vms;
  std::string history;  // It ends now.
};

DenseFleetFiles make_dense_fleet();

}  // namespace berth::cli
