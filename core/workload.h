// What is asked for (a workload), and what is held once it is placed (a consumer, as in Placement).
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/cow.h"
#include "core/demand.h"
#include "core/provider.h"
#include "core/request_group.h"
#include "core/workload_class.h"

namespace berth {

enum class Policy : std::uint8_t { kAffinity, kAntiAffinity, kSoftAffinity, kSoftAntiAffinity };
inline constexpr std::array<std::string_view, 4> kPolicyNames{"affinity", "anti-affinity", "soft-affinity",
                                                              "soft-anti-affinity"};

struct Group {
  std::string name;
  Policy policy = Policy::kAntiAffinity;
  Symbol scope;                     // The label whose value members share or avoid; empty for the node itself.
  std::int64_t max_per_domain = 1;  // Under anti-affinity, how many members may share one.

  [[nodiscard]] bool is_soft() const { return policy == Policy::kSoftAffinity || policy == Policy::kSoftAntiAffinity; }
  [[nodiscard]] bool attracts() const { return policy == Policy::kAffinity || policy == Policy::kSoftAffinity; }

  bool operator==(const Group&) const = default;
};

// A workload's own service limits. 0 means none.
struct Limits {
  float max_slowdown = 0;
  float min_qoe = 0;

  bool operator==(const Limits&) const = default;
};

// What another scheduler last said of a workload. Where the workload now differs, an operator has changed it.
struct Advertised {
  Symbol workload_class;
  Limits limits;

  bool operator==(const Advertised&) const = default;
};

// Where a workload may run. It stays with the workload, since a later move must respect it too.
struct Constraints {
  std::vector<Symbol> required;  // Traits, sorted.
  std::vector<Symbol> forbidden;
  Symbol zone;
  std::optional<Group> group;
  Limits limits;
  bool pinned = false;            // No plan moves it.
  std::vector<Label> properties;  // Free text for plugins, such as a flavor's extra specs. Sorted by key.
  TreeRequest tree;               // The group without a suffix lists no resources: it gets those that the others leave.
  std::int64_t priority = 0;
  bool preemptible = false;  // It may be named as a victim for one of higher priority.
  Symbol reservation;        // It draws on that one's room.
  std::optional<Advertised> advertised;
  std::optional<Uuid> stands_in_for;  // This consumer only holds the source of that one's migration.
  bool stopped = false;               // It keeps its claim, but neither slows its neighbours nor is slowed.
  std::vector<Symbol> preferred;      // Traits that its node should have, sorted.
  bool sticky = false;                // It moves only for a drain or a broken rule.

  [[nodiscard]] Symbol property(const Symbol& key) const {
    const auto found = std::ranges::find(properties, key, &Label::key);
    return found == properties.end() ? Symbol() : found->value;
  }

  bool operator==(const Constraints&) const = default;
};

struct Allocation {
  Uuid provider;
  Symbol resource;
  std::int64_t amount = 0;

  bool operator==(const Allocation&) const = default;
};

// What a workload has on its present node, and must still have after a move. It is never stored.
struct Kept {
  std::vector<Symbol> cpu_traits;
  std::vector<Allocation> pooled;                    // What it holds on shared pools, which stays there.
  std::vector<std::vector<Amount>> parts;            // What it holds on each provider of its node, such as a NUMA cell.
  std::vector<std::pair<Uuid, std::string>> barred;  // Nodes to which it may not go, and why.

  bool operator==(const Kept&) const = default;
};

struct Workload {
  std::string name;  // Empty: it goes by its UUID.
  Symbol workload_class;
  std::vector<Amount> resources;  // Sorted by class.
  Constraints constraints;
  Symbol project;
  std::optional<Levels> measured_levels;
  Uuid uuid;                 // Nil unless it runs already, and so may have a forecast of its own.
  std::optional<Kept> kept;  // Set while a move of it is being weighed.

  [[nodiscard]] std::int64_t amount(const Symbol& resource) const;
  // Its size as a neighbour: its CPUs of any kind, and at least 1.
  [[nodiscard]] std::int64_t vcpus() const;
  [[nodiscard]] float shared_cpus() const;
  // What its samples of `cpu` are a share of: the shared CPUs, or else the dedicated ones.
  [[nodiscard]] float sampled_cpus() const { return shared_cpus() > 0 ? shared_cpus() : static_cast<float>(vcpus()); }
  // A pod's claim is only a request, while a VM can use no more than it has.
  [[nodiscard]] bool may_exceed_claim() const;
  [[nodiscard]] Likeness likeness() const;

  bool operator==(const Workload&) const = default;
};

// While it lasts, the consumer holds the larger of the two ends' amounts, for each provider and class.
struct Move {
  std::vector<Allocation> source;
  std::vector<Allocation> target;
  Timestamp expires_at = 0;

  bool operator==(const Move&) const = default;
};

struct Consumer {
  Uuid uuid;
  std::string name;  // Empty: it goes by its UUID.
  std::int64_t generation = 1;
  Timestamp updated_at = 0;
  Symbol project;
  Symbol user;
  Symbol type;
  Symbol workload_class;
  std::vector<Allocation> allocations;    // Never empty.
  Cow<Constraints> own_constraints;       // Most consumers have none, and pay for no more than the pointer.
  Cow<Move> move;                         // Null unless it is on the move.
  Timestamp moved_at = 0;                 // 0 if it never moved.
  std::optional<Levels> measured_levels;  // They replace its class's.
  Timestamp placed_at = 0;                // When it first had a claim; 0 if that was before berth kept the time.

  [[nodiscard]] std::string display_name() const { return name.empty() ? uuid.text() : name; }
  [[nodiscard]] const Constraints& constraints() const;
  void set_constraints(const Constraints& constraints);
  // Whether Nova or Kubernetes owns the claim. Placement's API always records a user, and a driver a type.
  [[nodiscard]] bool is_claimed_elsewhere() const { return !user.empty() || !type.empty(); }
  // The request that would place it again.
  [[nodiscard]] Workload workload() const;
  [[nodiscard]] Likeness likeness(std::int64_t vcpus) const;
};

// What the groups leave of these amounts.
std::vector<Amount> less_groups(std::vector<Amount> left, std::span<const RequestGroup> groups);
inline std::vector<Amount> ungrouped_resources(const Workload& workload) {
  return less_groups(workload.resources, workload.constraints.tree.groups);
}

// Amounts by class, sorted.
std::vector<Amount> sum_by_resource(std::span<const Allocation> allocations);

// The CPUs that an amount stands for; 0 for any other resource.
std::int64_t cpus_in(const Symbol& resource, std::int64_t amount);
// The same for CPUs that take turns on a node's cores, which dedicated ones do not.
float shared_cpus_in(const Symbol& resource, std::int64_t amount);

}  // namespace berth
