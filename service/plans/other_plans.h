// A new plan allows for open drains and for plans under way: it starts from the fleet as they will leave it.
#pragma once

#include "service/planner/plan.h"
#include "service/settings/sections.h"

namespace berth {

using PlanSearch = std::function<Plan(const Fleet& fleet, const Chain& chain, const PlanRequest& request)>;

Plan plan_amid_others(const Fleet& fleet, const Sections& config, const Chain& chain, const PlanRequest& request,
                      const PlanSearch& search = make_plan);

}  // namespace berth
