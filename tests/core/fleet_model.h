// A fleet as plain maps, and random changes that the ledger's rules would allow.
#pragma once

#include <map>
#include <random>

#include "tests/support/fleets.h"

namespace berth {

struct FleetModel {
  std::map<Uuid, Provider> providers;
  std::map<Uuid, Consumer> consumers;
  std::map<Symbol, float> min_qoe;  // By declared class.

  [[nodiscard]] Uuid root_of(Uuid uuid) const {
    while (const auto& parent = providers.at(uuid).parent) uuid = *parent;
    return uuid;
  }
  [[nodiscard]] bool is_within(const Uuid& uuid, const Uuid& ancestor) const {
    const auto& parent = providers.at(uuid).parent;
    return uuid == ancestor || (parent && is_within(*parent, ancestor));
  }
};

// Makes each change to a fleet and to its model.
class FleetChurn {
 public:
  static constexpr int kClasses = 60;

  explicit FleetChurn(unsigned seed) : random_(seed) {}

  void add_provider(bool child) {
    put(some_provider({random_(), ++serial_}, child ? std::optional(any(model.providers)) : std::nullopt));
  }

  void step() {
    const int dice = below(100);
    if (dice < 8) {
      add_provider(below(3) != 0);
    } else if (dice < 18) {
      const Uuid uuid = any(model.providers);
      put(some_provider(uuid, model.providers.at(uuid).parent));
    } else if (dice < 26) {
      reparent();
    } else if (dice < 36) {
      drop_provider();
    } else if (dice < 42) {
      redeclare();
    } else if (dice < 76 || model.consumers.empty()) {
      put_consumer({random_(), ++serial_});
    } else if (dice < 84) {
      put_consumer(any(model.consumers));
    } else {
      drop_consumer();
    }
  }

  void drop_consumer() {
    const Uuid uuid = any(model.consumers);
    fleet.apply(DropConsumer{uuid});
    model.consumers.erase(uuid);
  }

  Fleet fleet;
  FleetModel model;

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }
  // One time in `kinds`, the empty name.
  Symbol some_name(const char* prefix, int kinds) {
    const int kind = below(kinds);
    return kind == 0 ? Symbol() : Symbol(prefix + std::to_string(kind));
  }
  template <typename Item>
  Uuid any(const std::map<Uuid, Item>& items) {
    const auto found = items.lower_bound({random_(), 0});
    return (found == items.end() ? items.begin() : found)->first;
  }

  Provider some_provider(const Uuid& uuid, const std::optional<Uuid>& parent) {
    Provider provider{.uuid = uuid, .name = "p" + std::to_string(++serial_), .parent = parent};
    for (const auto& resource : {kVcpu, kMemoryMb, kDiskGb}) {
      if (below(5) == 0) continue;
      provider.inventories.push_back({.resource = resource,
                                      .total = 8 + below(50),
                                      .reserved = below(9),
                                      .min_unit = below(20) == 0 ? 2 : 1,
                                      .max_unit = below(4) == 0 ? 10 : kMaxAmount,
                                      .step_size = below(20) == 0 ? 2 : 1,
                                      .allocation_ratio = 0.5 * (1 + below(4))});
    }
    provider.type = some_name("type", 40);
    provider.zone = some_name("zone", 3);
    if (below(2) == 0) provider.traits.push_back(kDisabledTrait);
    if (const Symbol rack = some_name("r", 3); !rack.empty()) provider.labels.push_back({Symbol("rack"), rack});
    return provider;
  }

  void put(const Provider& provider) {
    fleet.apply(PutProvider{Cow(provider)});
    model.providers[provider.uuid] = provider;
  }

  void reparent() {
    const Uuid uuid = any(model.providers);
    const Uuid parent = any(model.providers);
    put(some_provider(uuid, below(2) == 0 || model.is_within(parent, uuid) ? std::nullopt : std::optional(parent)));
  }

  void drop_provider() {
    const Uuid uuid = any(model.providers);
    for (const auto& [key, provider] : model.providers) {
      if (provider.parent == uuid) return;
    }
    for (const auto& [key, consumer] : model.consumers) {
      if (std::ranges::count(consumer.allocations, uuid, &Allocation::provider) > 0) return;
    }
    fleet.apply(DropProvider{uuid});
    model.providers.erase(uuid);
  }

  void redeclare() {
    const Symbol name("class" + std::to_string(below(kClasses)));
    if (model.min_qoe.contains(name) && below(2) == 0) {
      fleet.apply(DropClass{name});
      model.min_qoe.erase(name);
      return;
    }
    model.min_qoe[name] = static_cast<float>(1 + below(4));
    add_class(fleet, {.name = std::string(name.text()), .min_qoe = model.min_qoe[name]});
  }

  void put_consumer(const Uuid& uuid) {
    Consumer consumer{.uuid = uuid, .name = "w" + std::to_string(++serial_)};
    consumer.workload_class = some_name("class", kClasses);
    const Uuid home = any(model.providers);
    for (const auto& resource : {kDiskGb, kMemoryMb, kVcpu}) {
      if (below(4) == 0 && (resource != kVcpu || !consumer.allocations.empty())) continue;
      // 70,000 VCPUs are more than a column of 16 bits holds.
      const std::int64_t amount = below(100) == 0 ? 70'000 : 1 + below(3);
      consumer.allocations.push_back({below(5) == 0 ? any(model.providers) : home, resource, amount});
    }
    Constraints constraints{.limits = {.max_slowdown = below(5) == 0 ? 1.5F : 0}};
    if (below(4) == 0) constraints.group = Group{below(2) == 0 ? "g" : "g2"};
    consumer.set_constraints(constraints);
    fleet.apply(PutConsumer{Cow(consumer)});
    model.consumers[uuid] = consumer;
  }

  std::mt19937_64 random_;
  std::uint64_t serial_ = 0;
};

}  // namespace berth
