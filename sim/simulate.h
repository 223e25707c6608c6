// Runs the experiment that a scenario file describes.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/fleet.h"
#include "sim/report.h"

namespace berth::sim {

struct Invocation {
  std::string scenario;               // The file's path.
  std::optional<std::uint64_t> seed;  // Overrides the file's.
  std::function<Fleet(const std::string& path)> read_ledger;
  // Wall-clock times go here and not into the report, which is the same for the same inputs.
  std::function<void(const std::string& line)> progress;
};

// Throws Error, naming the file and line.
Report simulate(const Invocation& invocation);

}  // namespace berth::sim
