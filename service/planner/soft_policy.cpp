#include "service/planner/soft_policy.h"

#include "core/group_layout.h"
#include "service/planner/relocation.h"

namespace berth {
namespace {

class SoftPolicy {
 public:
  SoftPolicy(const Fleet& fleet, const Consumer& member)
      : fleet_(&fleet),
        group_(&*member.constraints().group),
        layout_(fleet, *group_),
        home_(domain_of(fleet, *group_, home_of(fleet, member))),
        others_at_home_(layout_.members_with(fleet, home_of(fleet, member)) - 1) {}

  [[nodiscard]] bool is_harmed_at(NodeId node) const {
    if (domain_of(*fleet_, *group_, node) == home_) return false;
    const float there = layout_.members_with(*fleet_, node);
    return group_->attracts() ? there < others_at_home_ : there > others_at_home_;
  }

 private:
  const Fleet* fleet_;
  const Group* group_;
  GroupLayout layout_;
  Domain home_;
  float others_at_home_;
};

}  // namespace

bool has_soft_policy(const Consumer& consumer) {
  const auto& group = consumer.constraints().group;
  return group && group->is_soft();
}

bool harms_soft_policy(const Fleet& fleet, const Consumer& consumer, NodeId to) {
  return has_soft_policy(consumer) && SoftPolicy(fleet, consumer).is_harmed_at(to);
}

NodeSet keeping_soft_policy(const Fleet& fleet, const Consumer& consumer, const NodeSet& nodes) {
  const SoftPolicy policy(fleet, consumer);
  NodeSet kept;
  nodes.for_each([&](NodeId node) {
    if (!policy.is_harmed_at(node)) kept.insert(node);
  });
  return kept;
}

}  // namespace berth
