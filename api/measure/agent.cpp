#include "api/measure/routes.h"

namespace berth::measure {

std::vector<Route> agent_routes() { return {}; }

}  // namespace berth::measure
