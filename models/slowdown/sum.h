// A slowdown, and the excesses that it is the sum of.
#pragma once

#include "models/slowdown/pair_table.h"

namespace berth {

// Cells below 1 are real, but a sum of many would predict a run time of less than nothing.
inline constexpr float kLeastContention = -0.9F;

struct Slowdown {
  float value = 1;
  SlowdownSource source = SlowdownSource::kUnknown;  // Of the greater part.
  float waiting = 0;                                 // The part of `value` that is waiting for a core.
  float shortage = 0;                                // That, and the parts of all terms.
};

class SlowdownSum {
 public:
  void add(SlowdownSource source, float excess) {
    known_.add(source);
    parts_[static_cast<std::size_t>(source)] += excess;
  }
  void add(const PairTable::Harm& harm, float count = 1) { add(harm.source, harm.excess * count); }
  // A newcomer shortens nobody's wait, whatever rounding says.
  void raise_waiting(float excess) {
    add(SlowdownSource::kDemand, std::max(excess - (part(SlowdownSource::kDemand) - siblings_), 0.0F));
  }

  void raise_shortage(SlowdownSource source, float excess) {
    const float rise = std::max(excess - (source == SlowdownSource::kDemand ? siblings_ : part(source)), 0.0F);
    add(source, rise);
    if (source == SlowdownSource::kDemand) siblings_ += rise;
  }

  [[nodiscard]] Slowdown total() const {
    using enum SlowdownSource;
    Slowdown slowdown{.waiting = part(kDemand) - siblings_,
                      .shortage = part(kDemand) + part(kMemory) + part(kNetwork) + part(kDisk)};
    slowdown.value += slowdown.shortage + std::max(part(kMatrix) + part(kLevels) + part(kModel), kLeastContention);
    for (const SlowdownSource source : {kDemand, kMatrix, kModel, kLevels, kMemory, kNetwork, kDisk}) {
      if (known_.has(source) &&
          (slowdown.source == kUnknown || std::abs(part(source)) > std::abs(part(slowdown.source))))
        slowdown.source = source;
    }
    return slowdown;
  }

 private:
  [[nodiscard]] float part(SlowdownSource source) const { return parts_[static_cast<std::size_t>(source)]; }

  std::array<float, kSlowdownSourceNames.size()> parts_{};
  float siblings_ = 0;  // The part of `demand` that is not waiting.
  SlowdownSources known_;
};

}  // namespace berth
