// The least that any node of each block costs, for a cost that is a sum over its residents' classes.
//
// A placement changes one block of one page, so each thread remembers each least until the block changes.
#pragma once

#include <map>
#include <memory>
#include <vector>

#include "core/node_page.h"

namespace berth {

class PageFloors {
 public:
  // This thread's floors for the cost that has these factors. No result depends on what is remembered.
  static std::shared_ptr<PageFloors> of(const std::vector<float>& factors) {
    constexpr std::size_t kMostKept = 256;
    thread_local std::map<std::vector<float>, std::shared_ptr<PageFloors>> kept;
    if (kept.size() > kMostKept) kept.clear();
    auto& floors = kept[factors];
    if (!floors) floors = std::make_shared<PageFloors>();
    return floors;
  }

  // `add_cost(column, blocks)` is called for the blocks that have changed.
  const PerBlock<float>& on(const NodePage& page, const auto& add_cost) {
    const std::size_t index = page.first_id() / kPageRows;
    if (index >= pages_.size()) pages_.resize(index + 1);
    Page& known = pages_[index];
    if (known.stamps == page.block_stamps()) return known.least;
    BlockSet changed;
    Column<float> costs;
    for (std::size_t block = 0; block < kPageBlocks; ++block) {
      if (known.stamps[block] == page.block_stamps()[block]) continue;
      changed.set(block);
      std::fill_n(&costs[block * kBlockRows], kBlockRows, 0.0F);
    }
    add_cost(costs, changed);
    for (std::size_t block = 0; block < kPageBlocks; ++block) {
      if (changed[block]) known.least[block] = least_in_block(costs, block);
    }
    known.stamps = page.block_stamps();
    return known.least;
  }

 private:
  // A row with no node counts as an empty node, which costs nothing.
  struct Page {
    PerBlock<std::uint32_t> stamps{};
    PerBlock<float> least{};
  };

  std::vector<Page> pages_;
};

}  // namespace berth
