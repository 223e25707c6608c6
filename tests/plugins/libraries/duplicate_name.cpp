// One new plugin, and one that takes a built-in's name.
#include "core/plugin.h"

namespace {

class PassAll final : public berth::Filter {
 public:
  [[nodiscard]] berth::Filtering prepare(const berth::Question& /*question*/) const override { return {}; }
};

const berth::Registration<PassAll> kNew{"pass_all", ""};
const berth::Registration<PassAll> kTaken{"zone", ""};

}  // namespace
