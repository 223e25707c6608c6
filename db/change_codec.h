// Changes as bytes, for any store's journal. Safe on any thread.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/change.h"

namespace berth {

// Replaces what `out` holds with a version byte, the changes and a checksum. `Inventory::used` is left out.
void encode_changes(std::span<const Change> changes, std::string& out);
// Throws Error(kUnavailable) if the bytes are damaged or of a newer version.
std::vector<Change> decode_changes(std::string_view bytes);

// The same for one nested value: Constraints, Move, Levels, SlowdownMatrix (in a Cow) or a QoE curve.
template <typename Part>
std::string encode_part(const Part& part);
template <typename Part>
Part decode_part(std::string_view bytes);

// Ends an encoding with its checksum.
void append_checksum(std::string& bytes);
inline constexpr std::size_t kChecksumBytes = 8;

// For a document that is stored as plain text.
std::int64_t document_checksum(const PutDocument& document);

}  // namespace berth
