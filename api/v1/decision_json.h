// Decisions as JSON. Each function writes members into an object that the caller has opened.
#pragma once

#include "api/call.h"
#include "service/scheduler/decision.h"

namespace berth::v1 {

void write_placement(JsonWriter& out, const Decision& decision);
void write_explanation(JsonWriter& out, const Decision& decision);
// The funnel and the nearest miss.
void write_refusal(JsonWriter& out, const Decision& decision);

Response refusal_response(const Decision& decision, std::string_view request_id);

struct Detail {
  bool explanation = false;
  bool providers = false;
};
void write_decision(JsonWriter& out, const Decision& decision, Detail detail);
void write_batch(JsonWriter& out, std::span<const Decision> decisions, Detail detail);

}  // namespace berth::v1
