// Where a predicted slowdown comes from.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace berth {

enum class SlowdownSource : std::uint8_t { kUnknown, kDemand, kMatrix, kLevels, kModel, kMemory, kNetwork, kDisk };
inline constexpr std::array<std::string_view, 8> kSlowdownSourceNames{"unknown", "demand", "matrix",  "levels",
                                                                      "model",   "memory", "network", "disk"};

constexpr std::string_view describe(SlowdownSource source) {
  return kSlowdownSourceNames[static_cast<std::size_t>(source)];
}

class SlowdownSources {
 public:
  constexpr SlowdownSources(std::initializer_list<SlowdownSource> sources = {}) {
    for (const SlowdownSource source : sources) add(source);
  }
  static constexpr SlowdownSources all() {
    using enum SlowdownSource;
    return {kDemand, kMatrix, kLevels, kModel};
  }

  constexpr void add(SlowdownSource source) { bits_ |= 1U << static_cast<unsigned>(source); }
  [[nodiscard]] constexpr bool has(SlowdownSource source) const {
    return (bits_ >> static_cast<unsigned>(source) & 1U) != 0;
  }
  bool operator==(const SlowdownSources&) const = default;

 private:
  unsigned bits_ = 0;
};

}  // namespace berth
