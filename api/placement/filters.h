// The query parameters that select providers. Each reader throws Error, and leaves names unchecked against the fleet.
#pragma once

#include "api/placement/common.h"
#include "service/scheduler/candidates.h"

namespace berth::placement {

// Reads resources, required, member_of and in_tree, each followed by `suffix`.
RequestGroup read_group(const Call& call, const std::string& suffix);
CandidateQuery read_candidate_query(const Call& call);

void check_traits_exist(const Fleet& fleet, const Condition<Symbol>& traits, std::string_view preamble = {});
void check_classes_exist(const Fleet& fleet, const std::vector<Amount>& resources);

}  // namespace berth::placement
