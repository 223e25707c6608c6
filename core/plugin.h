// The plugin interface: all that a filter or a weigher needs to include.
//
// A plugin is built once for each chain, from its options, and is then called from many threads. For each decision
// it does its per-request work in `prepare`, and returns functions that one thread calls for each page of nodes.
// Plugins are pure: no I/O, locks, clock or randomness.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <typeindex>

#include "base/error.h"
#include "base/options.h"
#include "core/build_id.h"
#include "core/fleet.h"
#include "core/slowdown_source.h"

namespace berth {

class Filter;
using Filters = std::span<const std::shared_ptr<const Filter>>;

// Work that several plugins of one decision share. A copy starts empty, since its question may differ.
class SharedWork {
 public:
  SharedWork() = default;
  SharedWork(const SharedWork& /*other*/) {}
  SharedWork& operator=(const SharedWork&) = delete;

  // The one `Work` of this decision, which is made from `arguments` unless another plugin holds it already.
  template <typename Work>
  std::shared_ptr<Work> get(const auto&... arguments) const {
    auto work = std::static_pointer_cast<Work>(parts_[typeid(Work)].lock());
    if (!work) parts_[typeid(Work)] = work = std::make_shared<Work>(arguments...);
    return work;
  }

 private:
  mutable std::map<std::type_index, std::weak_ptr<void>> parts_;
};

// It and all that it refers to outlive what `prepare` returns.
struct Question {
  const Fleet& fleet;  // Without the workload.
  const Workload& workload;
  const DegradationIndexes& indexes;
  // A new placement, which later arrivals will join; false when a layout is being improved.
  bool arriving = true;
  // Where the workload runs now, if a move is being weighed.
  std::optional<NodeId> home;
  // What the chain's weighers charge for, so that two of them never charge for the same harm.
  SlowdownSources charged;
  // The chain's filters that read the node alone.
  Filters node_filters;
  SharedWork shared;
};

// Writes a value for each row into `out`, which arrives as zeros. Rows that are not `open` may hold no node, and
// whatever is written for them is ignored: skip them in a slow loop, and don't bother in a fast one.
using PageFunction = std::function<void(const NodePage& page, const Mask& open, Column<float>& out)>;

// What the caller should know about how the chosen node was judged, such as data that was missing. Empty says nothing.
using NoteFunction = std::function<std::string(const Node& chosen)>;

// A filter's part in one decision. Leave it empty if every node passes.
struct Filtering {
  // 0 or less passes. Above 0 it says how far the node is from passing, where 1 is "entirely".
  PageFunction miss;
  // What a node that missed lacks, in words.
  std::function<std::string(const Node&)> reason;
  // If no node passes, the scheduler takes the one that misses by least instead of refusing.
  bool best_effort = false;
  NoteFunction note;
  // Optional, for a filter that is slow: what `miss` gives for one node. A scan then asks only about the nodes that
  // could still win.
  std::function<float(const Node&)> node_miss;
  // Optional, and quicker than `miss`: the nodes for which that is above 0. It counts those in the blocks that a scan
  // passes over.
  std::function<RowSet(const NodePage& page)> missed;
};

// A slow filter's part, from its verdict on one node.
inline Filtering node_by_node(const std::function<float(const Node&)>& miss,
                              std::function<std::string(const Node&)> reason) {
  const auto each = [miss](const NodePage& page, const Mask& open, Column<float>& out) {
    for (std::size_t row = 0; row < kPageRows; ++row) out[row] = open[row] != 0 ? miss(*page.node(row)) : 0;
  };
  return {.miss = each, .reason = std::move(reason), .node_miss = miss};
}

// A weigher's part in one decision. Leave it empty if every node costs nothing.
struct Weighing {
  // In units of slowdown: 0.1 means that one workload runs 10% longer.
  PageFunction cost;
  // A rebate that has been taken off the cost, for explanations to show apart. Optional.
  PageFunction rebate_taken;
  // These two count under min-max scaling only. The scale ends at `worst` rather than at the highest cost seen.
  std::optional<float> worst;
  // Receives the chain's multiplier in every row, and changes it for nodes that have their own.
  PageFunction multiplier;
  NoteFunction note;
  // In place of `cost`, if that is slow to work out: a quick lower bound, and what one node costs beyond its bound.
  // A scan then asks for `beyond_bound` only where a node could still win.
  PageFunction bound;
  std::function<float(const NodePage& page, std::size_t row)> beyond_bound;
  // Optional, and far quicker than `cost`: for each block, what none of its nodes costs less than. If all weighers give
  // it, the scan of a large fleet passes over the blocks that cannot win.
  std::function<PerBlock<float>(const NodePage& page)> least;

  // The whole cost, in whichever way it was given.
  void find_cost(const NodePage& page, const Mask& open, Column<float>& out) const {
    if (cost && !bound) cost(page, open, out);
    if (!bound) return;
    bound(page, open, out);
    for (std::size_t row = 0; row < kPageRows; ++row) out[row] += open[row] != 0 ? beyond_bound(page, row) : 0;
  }
};

// What a filter's verdict on a node depends on, besides the workload.
enum class Reads : std::uint8_t {
  kNode,       // What the node is, whatever runs on it.
  kResidents,  // Also what runs on that node.
  kGroup,      // Also where the workload's group runs.
  kFleet,      // What runs anywhere.
};

// When a resident breaks a filter's rule, so that a plan should move it or a neighbour.
enum class Keeps : std::uint8_t {
  kItsOwnRule,    // When the filter would turn the resident's node down, were the resident to arrive now.
  kNewcomersOut,  // Never: the filter only chooses among nodes.
  // These are the rules that the ledger itself records, for which plans and counts have quicker ways of their own.
  kCapacity,
  kGroups,
  kSlowdownLimits,
  kQoeLimits,
};

class Filter {
 public:
  virtual ~Filter() = default;
  [[nodiscard]] virtual Filtering prepare(const Question& question) const = 0;
  [[nodiscard]] virtual Reads reads() const { return Reads::kResidents; }
  [[nodiscard]] virtual Keeps keeps() const { return Keeps::kItsOwnRule; }
  // Whether naming this filter in a chain also turns on the weigher of the same name.
  [[nodiscard]] virtual bool implies_weigher() const { return false; }
};

class Weigher {
 public:
  virtual ~Weigher() = default;
  [[nodiscard]] virtual Weighing prepare(const Question& question) const = 0;
  // Whether the rule is defined by the order of arrival, so that a batch must not be rearranged to lower its costs.
  [[nodiscard]] virtual bool follows_arrival_order() const { return false; }
  // The source of slowdown that it charges for, if any.
  [[nodiscard]] virtual SlowdownSource charges() const { return SlowdownSource::kUnknown; }
};

template <typename Kind>
using Factory = std::unique_ptr<Kind> (*)(Options&);

// Its signature never changes, so that it can turn down a shared object from another build.
void register_plugin(const char* build_id, const char* name, const char* description, Factory<Filter> filter,
                     Factory<Weigher> weigher) noexcept;

// Define one at namespace scope. A filter and a weigher may have the same name, and then share their options.
template <typename Plugin>
class Registration {
 public:
  Registration(const char* name, const char* description) noexcept {
    if constexpr (std::is_base_of_v<Filter, Plugin>) {
      register_plugin(kBuildId, name, description, &make<Filter>, nullptr);
    } else {
      register_plugin(kBuildId, name, description, nullptr, &make<Weigher>);
    }
  }

 private:
  template <typename Kind>
  static std::unique_ptr<Kind> make([[maybe_unused]] Options& options) {
    if constexpr (std::is_constructible_v<Plugin, Options&>) {
      return std::make_unique<Plugin>(options);
    } else {
      return std::make_unique<Plugin>();
    }
  }
};

}  // namespace berth
