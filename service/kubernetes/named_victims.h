// The victims that kube-scheduler has named for a pod. It offers their node again as soon as they are deleted, which
// may be before the ledger has heard of it. A refusal then would have it evict others too.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "service/kubernetes/objects.h"

namespace berth::kubernetes {

// Safe on any thread.
class NamedVictims {
 public:
  using ByNode = std::map<std::string, std::vector<Uuid>>;

  void remember(const Uuid& pod, ByNode victims);
  // Drops the pod's victims from those offered nodes where `fleet` shows no room, since the offer proves that there is.
  void drop_departed(Fleet& fleet, const Pod& pod, std::span<const std::string> offered) const;

 private:
  mutable std::mutex mutex_;
  std::deque<std::pair<Uuid, ByNode>> pods_;  // The newest first.
};

}  // namespace berth::kubernetes
