#include "api/measure/routes.h"

namespace berth::measure {

std::vector<Route> history_routes() { return {}; }

}  // namespace berth::measure
