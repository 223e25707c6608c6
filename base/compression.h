// Zstandard frames, at its quickest usual level.
#pragma once

#include <string>
#include <string_view>

namespace berth {

std::string compress(std::string_view plain);
// Throws Error if the frame is damaged, or holds more than `most` bytes.
std::string decompress(std::string_view frame, std::size_t most);

}  // namespace berth
