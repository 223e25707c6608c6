// The dashboard's files, and the summaries that it draws.
#pragma once

#include "api/route.h"

namespace berth::dashboard {

std::vector<Route> file_routes();
std::vector<Route> summary_routes();

}  // namespace berth::dashboard
