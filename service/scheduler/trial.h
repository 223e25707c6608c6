// Tries running workloads elsewhere: it lifts them out of a private fleet, weighs them, and puts them down.
#pragma once

#include "service/scheduler/evaluation.h"

namespace berth {

// Unless it is kept, the fleet is as it was once the trial ends. For one thread; its arguments must outlive it.
class Trial {
 public:
  Trial(Fleet& fleet, const Chain& chain, std::span<const Cow<Consumer>> lifted = {}) : fleet_(&fleet), chain_(&chain) {
    for (const auto& each : lifted) lift(each);
  }
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial() {  // NOLINT(bugprone-exception-escape): a search that has failed throws its fleet away.
    if (std::uncaught_exceptions() > 0) return;
    for (const auto& each : lifted_) fleet_->apply(PutConsumer{each});
  }

  void lift(const Cow<Consumer>& consumer) { fleet_->apply(DropConsumer{lifted_.emplace_back(consumer)->uuid}); }
  // `workload` is from `Chain::moving`, and so has the consumer's identity, forecast and shape. The result is good
  // until the fleet next changes.
  [[nodiscard]] Evaluation weigh(const Workload& workload, std::optional<NodeId> home = {}) const {
    return {*fleet_, *chain_, workload, false, home};
  }
  // The workload must fit there.
  Cow<Consumer> land(Consumer consumer, const Workload& workload, NodeId node, const AmountsByProvider& planned = {}) {
    consumer.allocations = fit(*fleet_, fleet_->node(node), workload, *chain_, planned);
    return land(Cow(std::move(consumer)));
  }
  Cow<Consumer> land(Cow<Consumer> consumer) {
    fleet_->apply(PutConsumer{consumer});
    return consumer;
  }
  void keep() { lifted_.clear(); }

 private:
  Fleet* fleet_;
  const Chain* chain_;
  std::vector<Cow<Consumer>> lifted_;
};

}  // namespace berth
