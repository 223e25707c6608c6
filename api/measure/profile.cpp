#include "api/measure/routes.h"

namespace berth::measure {

std::vector<Route> profile_routes() { return {}; }

}  // namespace berth::measure
