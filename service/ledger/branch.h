// A long job's own copy of the ledger. It takes in what the writer does meanwhile, and then takes the tip's place.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "service/ledger/transaction.h"

namespace berth {

class Branch {
 public:
  // Whether the fleet, which does not have the claim yet, has a fit place for it where it is.
  using Judge = std::function<bool(const Fleet& fleet, const Consumer& claim)>;
  // The job and another write cannot both stand.
  struct Conflict : std::exception {};

  // `outcome` is `base` after the job's `changes`, which must pass `can_hold`. The judge may be empty.
  Branch(Fleet base, Fleet outcome, std::vector<Change> changes, Judge judge);
  // Whether they concern consumers, documents and new names alone.
  static bool can_hold(std::span<const Change> changes);

  [[nodiscard]] const Fleet& fleet() const { return fleet_; }
  // In the journal, these two follow all that was taken in.
  [[nodiscard]] std::span<const Change> changes() const { return changes_; }
  [[nodiscard]] const std::map<Uuid, TouchProvider>& corrections() const { return corrections_; }

  // `since` has led from the last tip that it saw to this one. Throws Conflict.
  void take_in(const Fleet& tip, std::span<const Change> since);

 private:
  [[nodiscard]] bool has_changed(const Node* node) const { return node != nullptr && nodes_.contains(node->id); }
  [[nodiscard]] bool clashes_with(const Change& change) const;
  void apply(const Change& change);
  void take_in_node(const Node& node);

  Fleet base_;  // It is kept so that the writer does not spend its time on freeing what the job has replaced.
  Fleet seen_;
  Fleet fleet_;
  std::vector<Change> changes_;
  Judge judge_;
  // These four are what the job has changed.
  std::set<NodeId> nodes_;
  std::set<std::string> groups_;
  std::set<std::string> document_kinds_;
  std::map<Uuid, TouchProvider> touches_;
  std::map<Uuid, TouchProvider> corrections_;  // A provider that both sides touched gets a generation beyond either's.
};

}  // namespace berth
