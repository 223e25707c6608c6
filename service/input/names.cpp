#include "service/input/names.h"

#include "base/error.h"
#include "base/text.h"

namespace berth {

void check_name(std::string_view name, std::string_view place) {
  const auto characters = std::ranges::count_if(name, [](char c) { return (c & 0xC0) != 0x80; });
  if (name.empty()) invalid("{}: a name cannot be empty.", place);
  if (std::cmp_greater(characters, kMaxNameLength))
    invalid("{}: a name has at most {} characters.", place, kMaxNameLength);
  if (printable(name) != name) {
    invalid("{}: {} has control characters, or is not UTF-8.", place, quote(name));
  }
}

Symbol vocabulary_name(NameKind kind, std::string_view name, std::string_view place) {
  if (is_usable_name(kind, name)) return Symbol(name);
  invalid("{}: {} is neither a standard {} nor a custom one, like CUSTOM_MY_NAME{}", place, quote(name), describe(kind),
          suggestion(upper(name), standard_names(kind)));
}

void check_inventory(const Inventory& inventory, std::string_view place) {
  if (inventory.reserved > inventory.total) {
    invalid("{}: reserved ({}) is more than total ({}).", place, inventory.reserved, inventory.total);
  }
  if (inventory.min_unit > inventory.max_unit) {
    invalid("{}: min_unit ({}) is more than max_unit ({}).", place, inventory.min_unit, inventory.max_unit);
  }
}

}  // namespace berth
