// A profile as it is stored: a version byte, then one Zstandard frame.
#pragma once

#include <string>
#include <string_view>

#include "models/demand/profile.h"

namespace berth::demand {

// Shares keep about two and a half digits.
std::string encode_profile(const Profile& profile);
// Throws Error if the bytes are damaged, or of a newer version.
Profile decode_profile(std::string_view bytes);

}  // namespace berth::demand
