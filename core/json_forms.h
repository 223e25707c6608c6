// How the domain's small types look as JSON, in replies and in stored documents alike.
#pragma once

#include "base/json_fields.h"
#include "core/hold.h"

namespace berth {

template <>
inline constexpr bool kIsJsonMember<Amount> = true;

void json_fields(const auto& field, ConstOrNot<Allocation> auto& held) {
  field("provider", held.provider);
  field("resource", held.resource);
  field("amount", held.amount);
}

void json_fields(const auto& field, ConstOrNot<Hold> auto& hold) {
  field("start", hold.start);
  field("end", hold.end);
  field("allocations", hold.allocations);
}

}  // namespace berth
