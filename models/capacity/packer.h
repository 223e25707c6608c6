// One domain's evacuation: first fit, and then for few workloads a full search. Only failover.cpp includes it.
#pragma once

#include "models/capacity/failover.h"

namespace berth {

class Failover::Packer {
 public:
  Packer(Failover& owner, std::size_t domain, std::vector<const Evacuee*> evacuees)
      : owner_(&owner), domain_(domain), evacuees_(std::move(evacuees)) {}

  Evacuation run(Effort effort) {
    for (const Evacuee* each : evacuees_) total_ += each->count;
    const std::size_t nodes = owner_->roomiest_first_.size();
    if (std::ssize(evacuees_) > kMostSearched && nodes > kMostNodesOfASmallFleet) {
      if (next_fit(effort) || effort == Effort::kFirstFit || effort == Effort::kAllOrNothing) return best_;
    } else {
      if ((nodes >= kLeastNodesToSpreadOver || owner_->spreads_) && first_fit(true)) return best_;
      if (first_fit(false) || effort == Effort::kFirstFit) return best_;
    }
    const bool had_work = best_.is_certain;
    const bool is_beyond_hope = is_hopeless();
    bool is_certain = had_work && is_beyond_hope;
    if (total_ <= kMostSearched && effort != Effort::kQuickest) {
      for (const Evacuee* each : evacuees_) items_.insert(items_.end(), each->count, each);
      is_certain = is_beyond_hope || search_for_fewer_than(1);
      if (effort == Effort::kFewestLeft && best_.left > 1) search_for_fewer_than(best_.left);
    }
    best_.is_certain = is_certain || best_.left == 0;
    return best_;
  }

 private:
  static constexpr std::int64_t kMostSearched = 200;
  // For one domain, and for all together.
  static constexpr std::int64_t kSearchSteps = 200'000;
  static constexpr std::int64_t kAllSearchSteps = 50'000'000;
  // In a large fleet each domain first tries a few nodes of its own, so that no node is every domain's way out.
  static constexpr std::size_t kLeastNodesToSpreadOver = 512;
  static constexpr std::size_t kOwnNodes = 32;

  struct Step {
    const Evacuee* evacuee = nullptr;
    std::optional<NodeId> node;
    std::int64_t count = 1;
  };

  [[nodiscard]] std::int64_t allowed_by(const Group& group, NodeId node) const {
    const Domain domain = domain_of(owner_->fleet_, group, node);
    if (!group.scope.empty() && domain.first == 0) return 0;
    const Members& members = owner_->members_of(group);
    const auto found = members.find(domain);
    if (group.attracts()) return members.empty() || found != members.end() ? INT64_MAX : 0;
    return group.max_per_domain - (found != members.end() ? found->second : 0);
  }

  // How many of them the node would take, up to `most`.
  std::int64_t room_for(const Evacuee& evacuee, NodeId node, std::int64_t most) {
    --owner_->work_left_;
    const std::size_t width = owner_->width();
    const std::int64_t* free = owner_->free_on(node);
    for (std::size_t at = 0; at < width; ++at) {
      const std::int64_t amount = evacuee.amounts[at];
      if (amount == 0) continue;
      if (amount > free[at] || amount > owner_->largest_unit_[(node * width) + at]) return 0;
      if (most > 1) most = std::min(most, free[at] / amount);
    }
    if (owner_->is_open_[node] == 0 || owner_->domain_at_[node] == domain_) return 0;
    const Group* group = evacuee.group;
    return group != nullptr ? std::clamp<std::int64_t>(allowed_by(*group, node), 0, most) : most;
  }

  void take(const Step& step, int sign) {
    if (step.node) owner_->occupy(*step.evacuee, *step.node, sign * step.count);
  }

  void keep_path(std::int64_t left) {
    best_ = {.left = left};
    best_.landings.reserve(path_.size());
    for (const Step& step : path_) {
      if (step.node) best_.landings.push_back({step.evacuee, *step.node});
      if (!step.node && step.evacuee->consumer != nullptr) best_.stranded.push_back(step.evacuee->consumer);
    }
  }

  bool first_fit(bool on_own_nodes) {
    std::int64_t left = 0;
    const Evacuee* last = nullptr;
    std::size_t at = 0;
    path_.reserve(evacuees_.size());
    for (const Evacuee* evacuee : evacuees_) {
      std::span<const NodeId> targets =
          on_own_nodes ? owner_->targets_for(evacuee->allowed) : owner_->targets_for(*evacuee);
      if (on_own_nodes && targets.size() > 4 * kOwnNodes) {
        targets = targets.subspan(domain_ % (targets.size() / 4), kOwnNodes);
      } else if (on_own_nodes && owner_->spreads_) {
        targets = targets.subspan(domain_ % ((targets.size() / 2) + 1));
      }
      // The nodes that the one before passed over have no more room now.
      if (last == nullptr || !last->is_like(*evacuee)) at = 0;
      last = evacuee;
      std::int64_t waiting = evacuee->count;
      for (; at < targets.size() && owner_->work_left_ > 0; ++at) {
        const std::int64_t count = room_for(*evacuee, targets[at], waiting);
        if (count > 0) take(path_.emplace_back(Step{evacuee, targets[at], count}), 1);
        waiting -= count;
        if (waiting == 0) break;
      }
      if (waiting > 0) path_.push_back({evacuee, std::nullopt, waiting});
      left += waiting;
    }
    return finish_fit(left);
  }

  // For a whole rack or zone, where starting from the first node each time would take quadratic time. Each workload
  // goes on from where the last one landed, and comes round to the nodes before it.
  bool next_fit(Effort effort) {
    std::int64_t left = 0;
    std::map<const NodeRules::Allowed*, std::size_t> positions;
    const Evacuee* stranded = nullptr;
    for (const Evacuee* evacuee : evacuees_) {
      const std::vector<NodeId>& targets = owner_->targets_for(evacuee->allowed);
      std::size_t& at = positions[evacuee->allowed];
      std::int64_t waiting = evacuee->count;
      const bool is_hopeless = stranded != nullptr && (effort == Effort::kAllOrNothing || stranded->is_like(*evacuee));
      for (std::size_t tried = 0; !is_hopeless && tried < targets.size() && owner_->work_left_ > 0; ++tried) {
        const std::int64_t count = room_for(*evacuee, targets[at], waiting);
        if (count > 0) take(path_.emplace_back(Step{evacuee, targets[at], count}), 1);
        waiting -= count;
        if (waiting == 0) break;
        at = at + 1 < targets.size() ? at + 1 : 0;
      }
      if (waiting > 0) path_.push_back({stranded = evacuee, std::nullopt, waiting});
      left += waiting;
    }
    return finish_fit(left);
  }

  bool finish_fit(std::int64_t left) {
    keep_path(left);
    best_.is_certain = left == 0 || owner_->work_left_ > 0;
    for (const Step& step : std::exchange(path_, {})) take(step, -1);
    return left == 0;
  }

  // Whether some kind of workload has too few places even with the rest left out, or the sums alone forbid it.
  bool is_hopeless() {
    std::vector<std::int64_t> lacking(owner_->width());
    for (auto next = evacuees_.begin(); next != evacuees_.end();) {
      const Evacuee& kind = **next;
      std::int64_t alike = 0;
      for (; next != evacuees_.end() && (*next)->is_like(kind); ++next) alike += (*next)->count;
      for (std::size_t at = 0; at < lacking.size(); ++at) lacking[at] += alike * kind.amounts[at];
      for (const NodeId node : owner_->targets_for(kind)) {
        alike -= room_for(kind, node, alike);
        if (alike == 0) break;
      }
      if (alike > 0) return true;
      if (owner_->work_left_ < 0) return false;
    }
    for (const NodeId node : owner_->roomiest_first_) {
      if (owner_->domain_at_[node] == domain_ || owner_->is_open_[node] == 0) continue;
      for (std::size_t at = 0; at < lacking.size(); ++at)
        lacking[at] -= std::max<std::int64_t>(owner_->free_on(node)[at], 0);
      if (std::ranges::max(lacking) <= 0) return false;
    }
    return std::ranges::max(lacking) > 0;
  }

  // Returns whether the search ran to its end.
  bool search_for_fewer_than(std::int64_t left) {
    bound_ = left;
    steps_left_ = std::min(kSearchSteps, kAllSearchSteps / std::ssize(owner_->domains_));
    search(0, 0);
    return steps_left_ > 0;
  }

  // Branch and bound on the number left. Of two workloads that are alike, the later never takes an earlier node.
  void search(std::size_t depth, std::int64_t left, std::size_t first = 0) {
    if (left >= bound_ || steps_left_ <= 0) return;
    if (depth == items_.size()) return keep_path(bound_ = left);
    const Evacuee& item = *items_[depth];
    const bool is_next_alike = depth + 1 < items_.size() && items_[depth + 1]->is_like(item);
    const std::vector<NodeId>& targets = owner_->targets_for(item);
    for (std::size_t at = first; at <= targets.size() && bound_ > left && steps_left_ > 0; ++at) {
      steps_left_ = owner_->work_left_ > 0 ? steps_left_ - 1 : 0;
      const bool is_stranded = at == targets.size();
      if (!is_stranded && room_for(item, targets[at], 1) == 0) continue;
      take(path_.emplace_back(Step{&item, is_stranded ? std::nullopt : std::optional(targets[at])}), 1);
      search(depth + 1, left + (is_stranded ? 1 : 0), is_next_alike ? at : 0);
      take(path_.back(), -1);
      path_.pop_back();
    }
  }

  Failover* owner_;
  std::size_t domain_;
  std::vector<const Evacuee*> evacuees_;
  std::int64_t total_ = 0;
  std::vector<const Evacuee*> items_;
  std::vector<Step> path_;
  Evacuation best_;
  std::int64_t bound_ = 0;
  std::int64_t steps_left_ = 0;
};

}  // namespace berth
