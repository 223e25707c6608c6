#include "base/text.h"
#include "core/plugin.h"

namespace berth {
namespace {

// That the provider which has it also serves the claim is for the scheduler's solver to see to.
bool has_in_tree(const Node& node, const Symbol& trait) {
  return std::ranges::any_of(node.providers, [&](const auto& provider) { return provider->has_trait(trait); });
}

std::string lacks(const Node& node, const Constraints& wanted) {
  std::vector<std::string> reasons;
  for (const auto& trait : wanted.required) {
    if (!has_in_tree(node, trait)) reasons.push_back(fmt::format("lacks the trait {}", trait.text()));
  }
  for (const auto& trait : wanted.forbidden) {
    if (node.root().has_trait(trait)) reasons.push_back(fmt::format("has the forbidden trait {}", trait.text()));
  }
  return join(reasons, "; ");
}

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
          if (!page.irregular()[row] || !has_in_tree(*page.node(row), trait)) charge(row);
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
