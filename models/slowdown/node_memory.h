// Figures that are slow to work out for a node, remembered until the node changes.
//
// Each thread keeps its own, so no lock is taken, and no result depends on what is remembered.
#pragma once

#include <map>
#include <memory>

#include "core/node_page.h"

namespace berth {

// `Rows` holds the figures of one page. Beyond `kMostPages` in a thread, all memories but the newest are forgotten.
template <typename Rows, std::size_t kMostPages>
class NodeMemory {
 public:
  // This thread's memory for `key`, which names all but the node that the figures depend on. Those made under another
  // `rules_stamp` are forgotten. If the key has a forecast's address, `forecast` keeps that address unique.
  template <typename Key>
  static std::shared_ptr<NodeMemory> of(std::uint32_t rules_stamp, const Key& key,
                                        const Cow<DemandForecast>& forecast = {}) {
    thread_local std::map<Key, std::shared_ptr<NodeMemory>> memories;
    thread_local std::uint32_t known_rules = 0;
    if (std::exchange(known_rules, rules_stamp) != rules_stamp) memories.clear();
    if (pages_made + memories.size() > kMostPages) {
      std::erase_if(memories, [&](const auto& entry) { return entry.first != key; });
      pages_made = 0;
    }
    auto& memory = memories[key];
    if (!memory) memory = std::make_shared<NodeMemory>(forecast);
    return memory;
  }

  explicit NodeMemory(Cow<DemandForecast> forecast) : forecast_(std::move(forecast)) {}

  // Calls `renew(rows, row)` for each open row whose node has changed since it was last renewed.
  Rows& on(const NodePage& page, const Mask& open, const auto& renew) {
    Page& known = page_of(page.first_id());
    for (std::size_t row = 0; (row = next_different(open, known.stamps, page.stamps(), row)) < kPageRows; ++row) {
      renew(known.rows, row);
      known.stamps[row] = page.stamps()[row];
    }
    return known.rows;
  }
  // The same for one node.
  Rows& on(const Node& node, const auto& renew) {
    Page& known = page_of(node.id);
    const std::size_t row = node.id % kPageRows;
    if (known.stamps[row] != node.stamp) renew(known.rows, row);
    known.stamps[row] = node.stamp;
    return known.rows;
  }

 private:
  struct Page {
    Column<std::uint32_t> stamps{};
    Rows rows{};
  };

  Page& page_of(NodeId id) {
    if (id / kPageRows >= pages_.size()) pages_.resize((id / kPageRows) + 1);
    auto& page = pages_[id / kPageRows];
    if (!page) {
      page = std::make_unique<Page>();
      ++pages_made;
    }
    return *page;
  }

  static inline thread_local std::size_t pages_made = 0;

  Cow<DemandForecast> forecast_;
  std::vector<std::unique_ptr<Page>> pages_;
};

}  // namespace berth
