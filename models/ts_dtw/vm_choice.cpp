#include "models/ts_dtw/vm_choice.h"

#include "models/ts_dtw/history.h"

namespace berth {
namespace {

float pair_gain(const Fleet& fleet, const Node& node, const Symbol& newcomer, const Symbol& resident) {
  if (const auto* matched = fleet.overlays().find<HistoryMatches>()) {
    const Gains& gains = matched->history().gains();
    if (const auto found = gains.find({newcomer, resident}); found != gains.end()) return found->second;
  }
  const SlowdownMatrix* matrix = fleet.matrix_for(node.root().type);
  if (matrix == nullptr) return 0;
  const std::size_t row = matrix->index_of(newcomer);
  return (matrix->cell(row, row).slowdown / matrix->cell(row, matrix->index_of(resident)).slowdown) - 1;
}

}  // namespace

std::vector<const Provider*> vms_by_preference(const Fleet& fleet, const Node& node, const Symbol& newcomer) {
  std::map<const Provider*, std::pair<int, float>> burdens;  // Applications, and the Gain negated.
  node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    auto& [applications, loss] = burdens[vm_of(node, *consumer)];
    ++applications;
    loss -= pair_gain(fleet, node, newcomer, consumer->workload_class);
  });
  std::vector<const Provider*> vms;
  for (const auto& provider : node.providers) {
    if (is_vm(*provider)) vms.push_back(provider.get());
  }
  std::ranges::stable_sort(vms, {}, [&](const Provider* vm) { return burdens[vm]; });
  return vms;
}

}  // namespace berth
