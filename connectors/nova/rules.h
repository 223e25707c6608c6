// Nova's rules for moving an instance, as the description of a workload.
#pragma once

#include "connectors/nova/objects.h"
#include "service/cloud/description.h"

namespace berth::nova {

struct Instance {
  const Server& server;
  const Metadata& image;
  const Group* group;  // Null if it has none.
  const Consumer& claim;
};

// `version` is the x of the cloud's microversion 2.x.
Description describe_instance(const Fleet& fleet, const Instance& instance, std::span<const HostAggregate> aggregates,
                              int version);

}  // namespace berth::nova
