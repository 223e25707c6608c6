#include "models/slowdown/arrival_waits.h"

#include "models/slowdown/memory_limit.h"

namespace berth {
namespace {

// About 16 MB for each thread that decides. Beyond it, all is forgotten.
constexpr std::size_t kMostRememberedPages = 8192;
// Memory is a limit, so a new workload takes a node past it only if the others are far worse.
constexpr float kCostOfPassingMemory = 4;

thread_local std::map<std::tuple<const DemandForecast*, float, BySupply<float>>, std::shared_ptr<ArrivalWaits>>
    remembered_kinds;
thread_local std::size_t remembered_pages = 0;

}  // namespace

float added_wait(const NodePage& page, std::size_t row, const Runnable& joining) {
  if (joining.threads == 0 || joining.threads <= page.demand()->spare_threads[row]) return 0;
  const NodeDemand& node = *page.node(row)->demand;
  return std::max(expected_wait(node.runnable, joining, node.weights(), node.cores) - node.wait, 0.0F);
}

std::shared_ptr<ArrivalWaits> ArrivalWaits::of(const Newcomer& newcomer) {
  if (remembered_pages + remembered_kinds.size() > kMostRememberedPages) {
    remembered_kinds.clear();
    remembered_pages = 0;
  }
  auto& kind = remembered_kinds[{newcomer.forecast.get(), newcomer.runnable.threads, newcomer.guesses}];
  if (!kind) kind = std::make_shared<ArrivalWaits>(newcomer);
  return kind;
}

const Column<float>& ArrivalWaits::on(const NodePage& page, const Mask& open) {
  const std::size_t index = page.first_id() / kPageRows;
  if (index >= pages_.size()) pages_.resize(index + 1);
  if (!pages_[index]) {
    pages_[index] = std::make_unique<PageWaits>();
    ++remembered_pages;
  }
  PageWaits& known = *pages_[index];
  std::array<std::size_t, kPageRows> stale;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled as far as read.
  std::size_t count = 0;
  for_each_stale_row(known.stamps, page.stamps(), open, [&](std::size_t row) {
    __builtin_prefetch(&page.node(row)->demand);
    stale[count++] = row;
  });
  for (std::size_t at = 0; at < count; ++at) {
    if (at + 1 < count) prefetch(*page.node(stale[at + 1])->demand);
    known.waits[stale[at]] = added_wait(page, stale[at], shortages_.newcomer().runnable) +
                             shortages_.added_cost(*page.node(stale[at])->demand);
    if (memory_with(*page.node(stale[at]), shortages_.newcomer()).present > 1)
      known.waits[stale[at]] += kCostOfPassingMemory;
  }
  return known.waits;
}

}  // namespace berth
