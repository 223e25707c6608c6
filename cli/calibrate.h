// `berth calibrate`: measures a slowdown matrix on this machine.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace berth::cli {

struct CalibrateOptions {
  std::string spec_file;
  std::string matrix_file;
  std::optional<int> repeats;  // Overrides the spec's.
  std::optional<std::size_t> budget;
};

int calibrate(const CalibrateOptions& options);

}  // namespace berth::cli
