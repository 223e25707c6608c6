// The routes for telemetry and for what berth makes of it. Each file has its own part of the table.
#pragma once

#include "api/route.h"

namespace berth::measure {

std::vector<Route> telemetry_routes();
std::vector<Route> demand_routes();
std::vector<Route> model_routes();
std::vector<Route> agent_routes();
std::vector<Route> profile_routes();
std::vector<Route> history_routes();
std::vector<Route> qoe_routes();

}  // namespace berth::measure
