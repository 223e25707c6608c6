// Decisions in the feed, so that any replica can explain one, also after a restart.
#pragma once

#include "service/events/lines.h"
#include "service/scheduler/decision_log.h"

namespace berth {

// For Chain::outline.
std::string outline_of(const Chain& chain);

// A refusal also becomes an event. A placement has had its own, from the claim.
void tell_feed(EventLines& events, const Decision& decision);

// Their chains have names, and no plugins.
std::optional<DecisionLog::Entry> decisions_in_feed(const Fleet& fleet, const Uuid& request);

}  // namespace berth
