// The shape of every body and query of Placement's API, with the microversions at which each part applies.
#pragma once

#include "api/placement/schema.h"

namespace berth::placement {

struct Shapes {
  Schema new_provider, provider_update, provider_query;
  Schema new_inventory, inventory_update, inventories;
  Schema aggregate_list, aggregates, provider_traits, trait_query, resource_class;
  Schema allocation, allocations, reshape;
  Schema usage_query, candidate_query;
};

const Shapes& shapes();

}  // namespace berth::placement
