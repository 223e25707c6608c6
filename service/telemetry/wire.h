// Samples as they travel between replicas.
#pragma once

#include <span>
#include <string>

#include "service/telemetry/sample.h"

namespace berth {

std::string encode_samples(std::span<const Sample> samples);
// Bytes from another version give no samples.
std::vector<Sample> decode_samples(std::string_view bytes);

}  // namespace berth
