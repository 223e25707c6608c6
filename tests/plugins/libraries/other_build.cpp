// What a plugin does when it was compiled against other headers.
#include "core/plugin.h"

namespace {

[[gnu::constructor]] void register_stale_plugin() {
  berth::register_plugin("0123456789abcdef", "stale", "", nullptr,
                         [](berth::Options&) { return std::unique_ptr<berth::Weigher>(); });
}

}  // namespace
