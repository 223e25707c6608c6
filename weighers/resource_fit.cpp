#include "core/plugin.h"

namespace berth {
namespace {

BERTH_VECTORISED void raise_to_share(const ResourceColumns& columns, float wanted, Column<float>& __restrict share) {
  for (std::size_t row = 0; row < kPageRows; ++row) {
    const float own = (columns.used[row] + wanted) * columns.per_capacity[row];
    const float highest = share[row];
    share[row] = own > highest ? own : highest;
  }
}

PerBlock<float> least_shares(const Workload& workload, const NodePage& page) {
  PerBlock<float> shares{};
  for (const auto& [resource, amount] : workload.resources) {
    const ResourceColumns& columns = page.resource(resource);
    for (std::size_t block = 0; block < kPageBlocks; ++block) {
      const float own = (columns.least_used_in[block] + static_cast<float>(amount)) * columns.least_per_capacity;
      shares[block] = own > shares[block] ? own : shares[block];
    }
  }
  return shares;
}

// Cost: the share of the node's capacity in use after placement, in the fullest of the resources asked for; or, to
// pack, the share left. Shares rather than amounts, so that a node four times the size takes four times the load.
class ResourceShare final : public Weigher {
 public:
  explicit ResourceShare(Options& options) : pack_(options.choice("strategy", {"spread", "pack"}) == "pack") {}

  [[nodiscard]] Weighing prepare(const Question& question) const override {
    Weighing weighing{[this, &question](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
      for (const auto& [resource, amount] : question.workload.resources) {
        raise_to_share(page.resource(resource), static_cast<float>(amount), out);
      }
      if (pack_) {
        for (float& share : out) share = 1 - share;
      }
    }};
    if (!pack_) weighing.least = std::bind_front(least_shares, std::cref(question.workload));
    return weighing;
  }

 private:
  bool pack_;
};

const Registration<ResourceShare> kRegistration{"resource_fit", "Spreads or packs, by the share of capacity in use."};

}  // namespace
}  // namespace berth
