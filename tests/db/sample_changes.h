// Changes to store: a fixed history that sets every field of every kind, and random ones that keep a ledger whole.
#pragma once

#include <random>
#include <vector>

#include "core/fleet.h"

namespace berth {

inline Uuid sample_id(std::uint64_t number) { return {number * 0x9E3779B97F4A7C15U, number}; }

inline PutProvider sample_node(std::uint64_t number) {
  return {Cow(Provider{.uuid = sample_id(number),
                       .name = "node-" + std::to_string(number),
                       .inventories = {{kVcpu, 64}, {kMemoryMb, 65536}}})};
}

inline PutConsumer sample_claim(std::uint64_t number, const Uuid& provider) {
  return {Cow(Consumer{.uuid = sample_id(number),
                       .name = "vm-" + std::to_string(number),
                       .allocations = {{provider, kVcpu, 2}, {provider, kMemoryMb, 512}}})};
}

inline std::vector<Change> every_kind_of_change() {
  const std::string odd("a\0\xff'\"\n", 6);
  const Symbol a("a");
  const Symbol b("b");
  const Symbol strange(odd);
  const Levels levels{Level::kHigh, Level::kAbsent, Level::kLow, Level::kModerate, Level::kHigh};
  const Uuid root = sample_id(1);
  const Uuid child = sample_id(2);
  const std::vector<Label> labels{{a, strange}, {b, {}}};
  const std::vector<Inventory> stock{{kVcpu, 64, 2, 3, 32, 4, 0.1 + 0.2}, {kDiskGb, kMaxAmount, 0, 1, 9, 1, -0.0}};
  const RequestGroup group{"_gpu", {{kVcpu, 2}}, {{{a, b}, {strange}}, {b}}, {{{root}}, {child}}, root};
  const Constraints constraints{{a, b},       {strange}, b,      Group{odd, Policy::kSoftAffinity, a},
                                {1.3F, 0.7F}, true,      labels, {{group, {}}, true, {{"_gpu", odd}, {}}}};
  const std::vector<Allocation> held{{child, kVcpu, 4}, {root, kDiskGb, 7}};
  const Move move{{held[0]}, {held[1]}, 99};
  const std::vector<MatrixCell> cells{{1.1F, 0.01F, CellSource::kMeasured},
                                      {1.2F, 0.02F, CellSource::kLearned},
                                      {1.3F, 0.03F, CellSource::kEstimated},
                                      {1.4F, 0, CellSource::kMeasured}};
  return {
      PutProvider{Cow(Provider{root, "z" + odd, {}, 3, -4, stock, {b, a}, {sample_id(9), sample_id(8)}, a, b, labels})},
      PutProvider{Cow(Provider{.uuid = child, .name = "007", .parent = root, .inventories = stock})},
      TouchProvider{root, std::numeric_limits<std::int64_t>::max(), 1'800'000'000},
      sample_node(3),
      PutConsumer{Cow(Consumer{sample_id(20), odd, 5, 6, a, b, strange, Symbol("c"), held, Cow(constraints), Cow(move),
                               7, levels})},
      sample_claim(21, sample_id(3)),
      PutName{NameKind::kTrait, "CUSTOM_A", 11},
      PutName{NameKind::kResourceClass, "CUSTOM_A", 12},
      PutName{NameKind::kTrait, "CUSTOM_B", 13},
      PutName{NameKind::kResourceClass, "CUSTOM_B", 14},
      PutMatrix{Cow(SlowdownMatrix(strange, {b, a}, cells, 2.5F))},
      PutMatrix{Cow(SlowdownMatrix(a, {}, {}, 0))},
      PutClass{Cow(WorkloadClass{strange, levels, {{1, 5}, {2.2F, 1.1F}}, 3.3F, true})},
      PutClass{Cow(WorkloadClass{a})},
      PutAggregate{Cow(Aggregate{sample_id(8), 1, labels})},
      PutAggregate{Cow(Aggregate{sample_id(9), 2, labels})},
      PutDocument{odd, odd, Cow(odd)},
      PutDocument{odd, "", Cow(std::string())},
      PutDocument{odd, "a", Cow(std::string(5000, 'x'))},
      PutAggregate{Cow(Aggregate{sample_id(9), 2})},
      DropConsumer{sample_id(21)},
      DropProvider{sample_id(3)},
      DropName{NameKind::kTrait, "CUSTOM_B"},
      DropMatrix{a},
      DropClass{a},
      DropDocument{odd, "a"},
  };
}

// Keys come from a small range, so that they are often replaced, dropped and made again.
inline Change random_change(const Fleet& fleet, std::mt19937& random) {
  const auto below = [&](unsigned limit) { return static_cast<std::int64_t>(random() % limit); };
  const auto number = 1 + below(12);
  const Uuid uuid = sample_id(number);
  if (fleet.provider(uuid) == nullptr) return sample_node(number);
  switch (below(8)) {
    case 0: {
      Provider next = *fleet.provider(uuid);
      // A parent always has a lower number, so there are no loops.
      const Uuid parent = sample_id(below(number));
      next.parent = fleet.provider(parent) != nullptr ? std::optional(parent) : std::nullopt;
      next.traits.assign(below(2), Symbol("CUSTOM_T"));
      next.generation = below(1000);
      return PutProvider{Cow(next)};
    }
    case 1:
      if (const Node* tree = fleet.tree_of(uuid); tree->consumers.empty() && tree->providers.back()->uuid == uuid) {
        return DropProvider{uuid};
      }
      [[fallthrough]];
    case 2:
      return TouchProvider{uuid, below(1000), below(1000)};
    case 3:
      return sample_claim(100 + below(8), uuid);
    case 4:
    case 5:
      return DropConsumer{sample_id(100 + below(8))};
    case 6:
      return PutDocument{"plan", std::to_string(number), Cow(std::string(below(100'000), 'p'))};
    default:
      return DropDocument{"plan", std::to_string(number)};
  }
}

}  // namespace berth
