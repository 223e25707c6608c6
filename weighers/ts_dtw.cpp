#include "core/plugin.h"
#include "models/slowdown/model.h"
#include "models/ts_dtw/history.h"

namespace berth {
namespace {

// Cost: what the newcomer's class suffered in the record nearest to the node, plus what the applications that the node
// would have beyond that record's usually add.
class TsDtw final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    const Fleet& fleet = question.fleet;
    const auto* matched = fleet.overlays().find<HistoryMatches>();
    if (matched == nullptr || matched->history().is_empty()) {
      return {.note = [](const Node& /*node*/) -> std::string { return "there are no history records to judge by"; }};
    }
    const std::size_t index = matched->history().index_of(question.workload.workload_class);
    // A guess about an unmatched node is no reason to move anything off it.
    if (question.home && std::isnan(matched->excess(fleet, *question.home, index))) return {};
    const auto cost = [model = SlowdownModel::charging(charges(), question)](const NodePage& page, const Mask& open,
                                                                             Column<float>& out) {
      model->find_modelled_harm(page, open, out);
    };
    const auto note = [&fleet, matched, index](const Node& node) -> std::string {
      if (index == matched->history().class_count()) return "the class has no history record, and counts as average";
      if (node.cohorts.empty() || !std::isnan(matched->excess(fleet, node.id, index))) return "";
      return "the node has no fresh series that matches a history record, and counts as the fleet's average";
    };
    return {.cost = cost, .note = note};
  }

  [[nodiscard]] SlowdownSource charges() const override { return SlowdownSource::kModel; }
};

const Registration<TsDtw> kRegistration{"ts_dtw",
                                        "Charges the slowdown in the history record nearest to the node's counters."};

}  // namespace
}  // namespace berth
