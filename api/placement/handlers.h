// The handlers of Placement's routes. dispatch.cpp has the table.
#pragma once

#include "api/placement/common.h"

namespace berth::placement {

Outcome list_providers(Call& call);
Outcome create_provider(Call& call);
Outcome show_provider(Call& call);
Outcome update_provider(Call& call);
Outcome delete_provider(Call& call);
Outcome show_aggregates(Call& call);
Outcome set_aggregates(Call& call);

Outcome list_inventories(Call& call);
Outcome create_inventory(Call& call);
Outcome set_inventories(Call& call);
Outcome delete_inventories(Call& call);
Outcome show_inventory(Call& call);
Outcome update_inventory(Call& call);
Outcome delete_inventory(Call& call);
// The classes must exist; `preamble` goes before the complaint if one does not.
std::vector<Inventory> read_inventories(const Fleet& fleet, const Json& by_class, std::string_view preamble);

Outcome list_resource_classes(Call& call);
Outcome create_resource_class(Call& call);
Outcome show_resource_class(Call& call);
Outcome rename_resource_class(Call& call);
Outcome ensure_resource_class(Call& call);
Outcome delete_resource_class(Call& call);

Outcome list_traits(Call& call);
Outcome show_trait(Call& call);
Outcome ensure_trait(Call& call);
Outcome delete_trait(Call& call);
Outcome show_provider_traits(Call& call);
Outcome set_provider_traits(Call& call);
Outcome delete_provider_traits(Call& call);

Outcome show_allocations(Call& call);
Outcome set_allocations(Call& call);
Outcome delete_allocations(Call& call);
Outcome set_many_allocations(Call& call);
Outcome show_provider_allocations(Call& call);
Outcome reshape(Call& call);

Outcome show_provider_usages(Call& call);
Outcome show_usages(Call& call);

Outcome list_candidates(Call& call);

}  // namespace berth::placement
