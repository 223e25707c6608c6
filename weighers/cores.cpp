#include "core/plugin.h"

namespace berth {
namespace {

// Cost: how much longer the workload would run, with all its vCPUs busy, on a node with fewer cores than that.
class EnoughCores final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    const float cpus = question.workload.shared_cpus();
    const auto has_enough = [cpus](const Cow<NodePage>& page) { return page->least_cores() >= cpus; };
    if (std::ranges::all_of(question.fleet.pages(), has_enough)) return {};
    return {[cpus](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
      const Column<float>& cores = page.cores();
      for (std::size_t row = 0; row < kPageRows; ++row)
        out[row] = cores[row] > 0 ? std::max((cpus / cores[row]) - 1, 0.0F) : 0;
    }};
  }
};

const Registration<EnoughCores> kRegistration{"cores",
                                              "Prefers nodes with at least as many cores as the workload has vCPUs."};

}  // namespace
}  // namespace berth
