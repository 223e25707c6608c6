// Dynamic time warping, and the lower bounds that spare most of it. Every distance is a sum of squared differences.
#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

namespace berth {

// A path keeps within `band` steps of the diagonal (Sakoe and Chiba, 1978); the band widens by the difference in
// length, so that there always is one. Infinite if a series is empty, or once it is sure to be above `limit`.
float dtw(std::span<const float> a, std::span<const float> b, std::size_t band, float limit = INFINITY);

// The least and greatest value within the band of each point.
struct Envelope {
  Envelope(std::span<const float> series, std::size_t band);

  std::vector<float> low;
  std::vector<float> high;
};

// Every path holds both first and both last points (Kim, Park and Chu, 2001). Neither series may be empty.
float lb_kim(std::span<const float> a, std::span<const float> b);
// Each point is matched to one inside the envelope (Keogh, 2002). The series must be as long as the envelope.
float lb_keogh(const Envelope& envelope, std::span<const float> series);

}  // namespace berth
