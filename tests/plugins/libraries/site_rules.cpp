// Filters that the service has never heard of.
#include "core/plugin.h"

namespace {

// Workloads run only on nodes that have the label `licence`.
class Licensed final : public berth::Filter {
 public:
  [[nodiscard]] berth::Filtering prepare(const berth::Question& /*question*/) const override {
    return berth::node_by_node(
        [](const berth::Node& node) { return node.root().label(berth::Symbol("licence")).empty() ? 1.0F : 0.0F; },
        [](const berth::Node& /*node*/) -> std::string { return "has no licence"; });
  }
  [[nodiscard]] berth::Reads reads() const override { return berth::Reads::kNode; }
};

// A node runs two workloads at most.
class AtMostTwo final : public berth::Filter {
 public:
  [[nodiscard]] berth::Filtering prepare(const berth::Question& /*question*/) const override {
    return berth::node_by_node([](const berth::Node& node) { return node.workload_count() >= 2 ? 1.0F : 0.0F; },
                               [](const berth::Node& /*node*/) -> std::string { return "runs two workloads"; });
  }
};

const berth::Registration<Licensed> kLicensed{"licensed", ""};
const berth::Registration<AtMostTwo> kAtMostTwo{"at_most_two", ""};

}  // namespace
