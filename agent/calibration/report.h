// The two files that a calibration leaves: the matrix, and its spread.
#pragma once

#include <filesystem>

#include "agent/calibration/campaign.h"

namespace berth::calibration {

class Report {
 public:
  // Throws Error if the files could not be written, so that no measuring is wasted.
  explicit Report(std::filesystem::path matrix);

  // Replaces neither file until both are on disk in full.
  void write(const Spec& spec, const Samples& samples) const;

  [[nodiscard]] const std::filesystem::path& spread_path() const { return spread_; }

 private:
  std::filesystem::path matrix_;
  std::filesystem::path spread_;
};

}  // namespace berth::calibration
