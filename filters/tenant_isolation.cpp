#include "core/plugin.h"
#include "models/nova/tenant_hosts.h"

namespace berth {
namespace {

class TenantIsolation final : public Filter {
 public:
  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const Workload& workload = question.workload;
    const TenantHosts hosts(question.fleet, workload.project);
    if (hosts.reserves_none()) return {};
    const bool is_confined =
        !workload.constraints.property(kIsolatedProperty).empty() &&
        std::ranges::any_of(question.fleet.pages(), [&](const auto& page) { return hosts.in(*page).own.any(); });
    const auto miss = [&question, hosts, is_confined](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
      const auto [reserved, own] = hosts.in(page);
      for_each_row(is_confined ? ~own : reserved & ~own, [&](std::size_t row) {
        // A resident whose project is unknown may well belong where it is.
        const bool may_belong = question.workload.project.empty() && question.home == page.first_id() + row;
        out[row] = may_belong ? 0 : 1;
      });
    };
    return {miss, [hosts](const Node& node) {
              return hosts.is_reserved(node.root()) ? "is reserved for other projects"
                                                    : "is not among the nodes that are reserved for its project";
            }};
  }
  [[nodiscard]] Reads reads() const override { return Reads::kNode; }
};

const Registration<TenantIsolation> kRegistration{"tenant_isolation",
                                                  "Keeps nodes that no aggregate reserves for other projects."};

}  // namespace
}  // namespace berth
