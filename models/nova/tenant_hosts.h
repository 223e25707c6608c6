// The nodes that aggregates reserve for some projects, with the metadata `filter_tenant_id`.
#pragma once

#include <map>

#include "core/fleet.h"

namespace berth {

// As one project sees them.
class TenantHosts {
 public:
  struct Rows {
    RowSet reserved;  // For any project.
    RowSet own;       // For this one.
  };

  TenantHosts(const Fleet& fleet, const Symbol& project);

  [[nodiscard]] bool reserves_none() const { return lists_project_.empty(); }
  [[nodiscard]] Rows in(const NodePage& page) const;
  [[nodiscard]] bool is_own(const Provider& root) const;
  [[nodiscard]] bool is_reserved(const Provider& root) const;

 private:
  std::map<Uuid, bool> lists_project_;  // By each aggregate that reserves its nodes.
};

}  // namespace berth
