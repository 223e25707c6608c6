#include "cli/models.h"

namespace berth::cli {

int profile(const ModelOptions& /*options*/) { return 1; }

}  // namespace berth::cli
