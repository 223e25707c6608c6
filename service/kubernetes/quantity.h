// Kubernetes's resource quantities: 100m, 0.5, 1e3, 1.5Gi, 129M.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace berth::kubernetes {

// Greater quantities read as this, so that sums of them cannot overflow. It is more than any inventory holds.
inline constexpr std::int64_t kMaxQuantity = std::int64_t{1} << 52;

// The quantity times 10^`decimals`, rounded up; so 3 gives thousandths. Nothing if it is malformed or negative.
std::optional<std::int64_t> parse_quantity(std::string_view text, int decimals = 0);

}  // namespace berth::kubernetes
