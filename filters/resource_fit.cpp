#include "base/text.h"
#include "core/plugin.h"

namespace berth {
namespace {

// The share of the amount that is lacking. The difference is taken in whole numbers, so one unit short is a miss.
BERTH_VECTORISED void add_shortfall(const Column<std::int32_t>& room, std::int32_t wanted, Column<float>& miss) {
  const float per_unit = 1 / static_cast<float>(wanted);
  for (std::size_t row = 0; row < kPageRows; ++row) {
    miss[row] += static_cast<float>(std::max(wanted - room[row], 0)) * per_unit;
  }
}

// Trees and shared classes are left to the scheduler's solver, which knows which provider would serve which amount.
bool breaks_unit(const Node& node, const Amount& wanted) {
  const Inventory* inventory = node.root().inventory(wanted.resource);
  return node.providers.size() == 1 && inventory != nullptr && !inventory->allows_unit(wanted.amount);
}

std::string lacks(const Fleet& fleet, const Node& node, const Workload& workload) {
  std::vector<std::string> reasons;
  if (node.root().has_trait(kDisabledTrait)) reasons.emplace_back("is disabled");
  if (node.is_down()) reasons.emplace_back("is down");
  for (const auto& wanted : workload.resources) {
    if (fleet.is_shared(wanted.resource)) continue;
    const auto name = wanted.resource.text();
    const auto room = fleet.page_of(node.id).resource(wanted.resource).room[node.id % kPageRows];
    if (breaks_unit(node, wanted)) {
      const Inventory& inventory = *node.root().inventory(wanted.resource);
      reasons.push_back(fmt::format("gives {} only from {} to {} in steps of {}, not {}", name, inventory.min_unit,
                                    inventory.max_unit, inventory.step_size, wanted.amount));
    } else if (room < wanted.amount) {
      reasons.push_back(
          fmt::format("lacks {} {} ({} wanted, {} free)", wanted.amount - room, name, wanted.amount, room));
    }
  }
  return join(reasons, "; ");
}

RowSet rows_without_room(const NodePage& page, std::span<const Amount> amounts) {
  RowSet rows = page.closed();
  const bool is_full = page.node_count() == static_cast<int>(kPageRows);
  for (const Amount& wanted : amounts) {
    const ResourceColumns& columns = page.resource(wanted.resource);
    const std::int64_t amount = std::min(wanted.amount, kMaxAmount);
    for (std::size_t block = 0; block < kPageBlocks && columns.least_room < amount; ++block) {
      if (columns.least_room_in[block] >= amount) continue;
      for (std::size_t row = block * kBlockRows; row < (block + 1) * kBlockRows; ++row) {
        if (columns.room[row] < amount && (is_full || page.node(row) != nullptr)) rows.set(row);
      }
    }
    for_each_row(page.irregular(),
                 [&](std::size_t row) { rows[row] = rows[row] || breaks_unit(*page.node(row), wanted); });
  }
  return rows;
}

class ResourceFit final : public Filter {
 public:
  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const auto own = std::make_shared<std::vector<Amount>>(question.workload.resources);
    std::erase_if(*own, [&](const Amount& wanted) { return question.fleet.is_shared(wanted.resource); });
    const auto miss = [own](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
      for (const auto& wanted : *own) {
        // A sum over request groups may pass the bound on one amount; `room` stops at that bound too.
        const auto amount = static_cast<std::int32_t>(std::min(wanted.amount, kMaxAmount));
        const ResourceColumns& columns = page.resource(wanted.resource);
        if (columns.least_room < amount) add_shortfall(columns.room, amount, out);
        for_each_row(page.irregular(), [&](std::size_t row) {
          if (breaks_unit(*page.node(row), wanted)) out[row] = std::max(out[row], 1.0F);
        });
      }
      for_each_row(page.closed(), [&](std::size_t row) { out[row] += 1; });
    };
    return {.miss = miss,
            .reason = [&question](const Node& node) { return lacks(question.fleet, node, question.workload); },
            .missed = [own](const NodePage& page) { return rows_without_room(page, *own); }};
  }

  [[nodiscard]] Keeps keeps() const override { return Keeps::kCapacity; }
};

const Registration<ResourceFit> kRegistration{"resource_fit", "Keeps enabled nodes with room for every amount."};

}  // namespace
}  // namespace berth
