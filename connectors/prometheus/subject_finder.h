// Finds the node or workload that a series describes.
#pragma once

#include <set>

#include "core/fleet.h"

namespace berth::prom {

struct LedgerSubject {
  Uuid uuid;
  double cpus = 0;
  double memory_bytes = 0;
  bool may_exceed_claim = false;
};

// The fleet must outlive it.
class SubjectFinder {
 public:
  explicit SubjectFinder(const Fleet& fleet);

  [[nodiscard]] std::optional<LedgerSubject> workload(std::string_view name) const;
  // Whether a series from that host, which only a container's name ties to the workload, can be the workload's.
  bool could_be_container(std::string_view workload, std::string_view host);
  // Also without a port, and by a short host name against a qualified one, if only one node fits.
  std::optional<LedgerSubject> node(std::string_view name);
  // Whether hosts of several domains were taken for this node, so that none can be trusted to be it.
  [[nodiscard]] bool is_ambiguous(const Uuid& node) const;

 private:
  const Node* find_host(const std::string& host);

  const Fleet* fleet_;
  std::map<std::string, std::vector<const Node*>, std::less<>> by_short_name_;
  std::map<Uuid, std::set<std::string>> qualified_names_;
};

}  // namespace berth::prom
