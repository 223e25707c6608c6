#include "models/capacity/preferences.h"

#include "base/json.h"
#include "core/plugin.h"

namespace berth {
namespace {

// More than any likely slowdown, so that only a lack of room outweighs it.
constexpr float kCostOfALackedTrait = 10;
// Above what spreading can outweigh in the default chain, and far below real harm.
constexpr float kCostOfSpoiltRoom = 0.05F;

// Empty unless a plan has lately made room for something larger than the workload.
std::vector<Amount> spared_size(const Question& question) {
  std::vector<Amount> size;
  const Fleet::Documents& spared = question.fleet.documents(kSparedRoom);
  if (!question.arriving || spared.empty()) return size;
  const Json stored = Json::parse(*spared.last().second);
  for (const auto& [name, amount] : stored.members()) size.push_back({Symbol(name), amount.integer()});
  const auto is_larger = [&](const Amount& each) { return each.amount > question.workload.amount(each.resource); };
  return std::ranges::any_of(size, is_larger) ? size : std::vector<Amount>();
}

void charge_spoilt_room(const NodePage& page, std::span<const Amount> spared, const Workload& workload,
                        Column<float>& out) {
  Column<float> before;
  before.fill(INFINITY);
  Column<float> after = before;
  for (const auto& [resource, amount] : spared) {
    const auto& room = page.resource(resource).room;
    const auto taken = static_cast<float>(workload.amount(resource));
    for (std::size_t row = 0; row < kPageRows; ++row) {
      before[row] = std::min(before[row], std::floor(static_cast<float>(room[row]) / static_cast<float>(amount)));
      after[row] =
          std::min(after[row], std::floor((static_cast<float>(room[row]) - taken) / static_cast<float>(amount)));
    }
  }
  for (std::size_t row = 0; row < kPageRows; ++row)
    out[row] += before[row] >= 1 && after[row] < before[row] ? kCostOfSpoiltRoom : 0;
}

class Preferences final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    const Workload& workload = question.workload;
    std::vector<Amount> spared = spared_size(question);
    if (workload.constraints.preferred.empty() && spared.empty()) return {};
    Weighing weighing{[&workload, spared = std::move(spared)](const NodePage& page, const Mask& open,
                                                              Column<float>& out) {
      if (!spared.empty()) charge_spoilt_room(page, spared, workload, out);
      for (std::size_t row = 0; row < kPageRows && !workload.constraints.preferred.empty(); ++row) {
        if (open[row] != 0)
          out[row] +=
              kCostOfALackedTrait * static_cast<float>(preferred_traits_lacked(workload.constraints, *page.node(row)));
      }
    }};
    weighing.note = [&workload](const Node& node) -> std::string {
      return preferred_traits_lacked(workload.constraints, node) > 0
                 ? "the node lacks a trait that the workload prefers"
                 : "";
    };
    return weighing;
  }
};

const Registration<Preferences> kRegistration{"preferences",
                                              "Keeps to preferred traits, and spares the room that a plan has made."};

}  // namespace
}  // namespace berth
