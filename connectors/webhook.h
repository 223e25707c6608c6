#pragma once

#include "service/plans/rebalancer.h"

namespace berth {

// A PlanSender: posts the plan, signed. Anything but a 2xx throws Error.
void post_to_webhook(const WebhookConfig& webhook, const StoredPlan& plan);

}  // namespace berth
