// What berth needs of Kubernetes's Pod and Node objects.
#pragma once

#include "core/fleet.h"
#include "service/input/field.h"

namespace berth::kubernetes {

// A claim cannot be empty, so a pod that requests nothing claims one of these.
inline const Symbol kPodSlots{"CUSTOM_PODS"};

struct Pod {
  Uuid uid;  // Nil if it has none.
  std::string name_space;
  std::string name;
  std::string node;  // Empty until it is bound.
  std::int64_t millicpu = 0;
  std::int64_t memory_mb = 0;
  Symbol workload_class;
  Limits limits;
  std::string chain;
  std::string static_id;   // What the kubelet, and so its cgroup, calls a static pod.
  std::string complaint;   // About an annotation that could not be read, and was left out.
  std::string controller;  // The UID of what would replace it; empty if nothing would.
  std::vector<Label> node_selector;
  bool belongs_to_node = false;      // A DaemonSet's pod or a static one: it can run nowhere else.
  bool must_not_be_evicted = false;  // It runs a KubeVirt VM, which would be shut down, or its owner has said so.
  bool is_ending = false;
  bool has_ended = false;

  [[nodiscard]] bool can_be_replaced() const {
    return !controller.empty() && !belongs_to_node && !must_not_be_evicted && !is_ending;
  }
  [[nodiscard]] std::string ledger_name() const;
  // Its requests, in the resource classes that the node has.
  [[nodiscard]] std::vector<Amount> amounts_on(const Node& node) const;
  [[nodiscard]] Workload workload(std::vector<Amount> amounts) const;

  bool operator==(const Pod&) const = default;
};

struct ClusterNode {
  Uuid uid;
  std::string name;
  std::vector<Amount> allocatable;
  Symbol type;
  Symbol zone;
  std::vector<Label> labels;
  bool is_open = true;  // Ready, and neither cordoned nor tainted.

  bool operator==(const ClusterNode&) const = default;
};

// These throw Error, naming the field.
Pod read_pod(const Field& object);
ClusterNode read_cluster_node(const Field& object);

Uuid uid_of(const Json& object);
bool has_inventory(const Node& node, const Symbol& resource);

}  // namespace berth::kubernetes
