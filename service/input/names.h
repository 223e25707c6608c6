// What users may call things. Each check throws Error, starting with `place`.
#pragma once

#include <string_view>

#include "core/provider.h"
#include "core/standard_names.h"

namespace berth {

// 1 to 255 characters of UTF-8, none of which controls a terminal or the direction of text.
void check_name(std::string_view name, std::string_view place);

// A standard trait or resource class, a newer one that the ledger has, or a well-formed custom one.
Symbol vocabulary_name(NameKind kind, std::string_view name, std::string_view place);

// The amounts agree with each other.
void check_inventory(const Inventory& inventory, std::string_view place);

}  // namespace berth
