// Decisions as JSON. Each function writes members into an object that the caller has opened.
#pragma once

#include "api/call.h"
#include "service/scheduler/decision.h"

namespace berth::v1 {

void write_placement(JsonWriter& out, const Decision& decision);
void write_explanation(JsonWriter& out, const Decision& decision);
// The funnel and the nearest miss.
void write_refusal(JsonWriter& out, const Decision& decision);

std::string refusal_in_words(const Decision& decision);
Response refusal_response(const Decision& decision, std::string_view request_id);

// With the allocations, if `fleet` is given and they lie on child providers.
void write_decision(JsonWriter& out, const Decision& decision, bool explain, const Fleet* fleet = nullptr);
void write_batch(JsonWriter& out, const std::vector<Decision>& decisions, bool explain, const Fleet* fleet = nullptr);

}  // namespace berth::v1
