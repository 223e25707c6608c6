#include "base/text.h"
#include "core/plugin.h"

namespace berth {
namespace {

class Zone final : public Filter {
 public:
  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const Symbol& zone = question.workload.constraints.zone;
    if (zone.empty()) return {};
    const auto miss = [wanted = zone.id()](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
      const auto& zones = page.zones();
      for (std::size_t row = 0; row < kPageRows; ++row) out[row] = zones[row] == wanted ? 0 : 1;
    };
    return {miss, [&zone](const Node& /*node*/) { return "is not in the zone " + quote(zone.text()); }};
  }
  [[nodiscard]] Reads reads() const override { return Reads::kNode; }
};

const Registration<Zone> kRegistration{"zone", "Keeps nodes in the workload's zone, if it names one."};

}  // namespace
}  // namespace berth
