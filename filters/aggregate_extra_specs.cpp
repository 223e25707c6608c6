#include "base/text.h"
#include "core/plugin.h"
#include "models/nova/aggregate_metadata.h"
#include "models/nova/spec_match.h"

namespace berth {
namespace {

struct Spec {
  std::string_view key;
  std::string_view text;
  SpecMatch match;
};

// Keys in any other namespace, such as hw:, are meant for someone else.
std::vector<Spec> specs_for_aggregates(const Workload& workload) {
  constexpr std::string_view kScope = "aggregate_instance_extra_specs:";
  std::vector<Spec> specs;
  for (const auto& [name, value] : workload.constraints.properties) {
    const std::string_view key = name.text();
    const bool scoped = key.starts_with(kScope);
    if (!scoped && key.find(':') != std::string_view::npos) continue;
    specs.push_back({key.substr(scoped ? kScope.size() : 0), value.text(), SpecMatch(value.text())});
  }
  return specs;
}

bool meets(const Fleet& fleet, const Node& node, const Spec& spec) {
  bool met = false;
  for_each_metadatum(fleet, node, [&](std::string_view key, std::string_view values) {
    if (met || key != spec.key) return;
    met = std::ranges::any_of(split(values, ','), [&](auto value) { return spec.match.accepts(trim(value)); });
  });
  return met;
}

class AggregateExtraSpecs final : public Filter {
 public:
  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const auto specs = specs_for_aggregates(question.workload);
    if (specs.empty()) return {};
    const auto miss = [&question, specs](const NodePage& page, const Mask& open, Column<float>& out) {
      const float share = 1 / static_cast<float>(specs.size());
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (open[row] == 0) continue;
        for (const auto& spec : specs) out[row] += meets(question.fleet, *page.node(row), spec) ? 0 : share;
      }
    };
    const auto reason = [&question, specs](const Node& node) {
      std::vector<std::string> unmet;
      for (const auto& spec : specs) {
        if (!meets(question.fleet, node, spec)) unmet.push_back(quote(spec.key) + " matches " + quote(spec.text));
      }
      return "is in no aggregate whose " + join(unmet, ", and in none whose ");
    };
    return {miss, reason};
  }
  [[nodiscard]] Reads reads() const override { return Reads::kNode; }
};

const Registration<AggregateExtraSpecs> kRegistration{"aggregate_extra_specs",
                                                      "Keeps nodes whose aggregates match the workload's properties."};

}  // namespace
}  // namespace berth
