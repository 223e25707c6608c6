#include "base/text.h"
#include "core/plugin.h"

namespace berth {
namespace {

std::string lacks(const Node& node, const Constraints& wanted) {
  std::vector<std::string> reasons;
  for (const auto& trait : wanted.required) {
    if (!node.has_in_tree(trait)) reasons.push_back(fmt::format("lacks the trait {}", trait.text()));
  }
  for (const auto& trait : wanted.forbidden) {
    if (node.root().has_trait(trait)) reasons.push_back(fmt::format("has the forbidden trait {}", trait.text()));
  }
  return join(reasons, "; ");
}

// A required trait may be on any provider of the tree. The solver checks that this provider also serves the claim.
class Traits final : public Filter {
 public:
  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const Constraints& wanted = question.workload.constraints;
    if (wanted.required.empty() && wanted.forbidden.empty()) return {};
    const auto miss = [&wanted](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
      const float share = 1 / static_cast<float>(wanted.required.size() + wanted.forbidden.size());
      const auto charge = [&](std::size_t row) { out[row] += share; };
      for (const auto& trait : wanted.required) {
        for_each_row(~page.with_trait(trait), [&](std::size_t row) {
          if (!page.irregular()[row] || !page.node(row)->has_in_tree(trait)) charge(row);
        });
      }
      for (const auto& trait : wanted.forbidden) for_each_row(page.with_trait(trait), charge);
    };
    return {miss, [&wanted](const Node& node) { return lacks(node, wanted); }};
  }
  [[nodiscard]] Reads reads() const override { return Reads::kNode; }
};

const Registration<Traits> kRegistration{"traits", "Keeps nodes with every required trait and no forbidden one."};

}  // namespace
}  // namespace berth
