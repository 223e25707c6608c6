// The configuration, as the rooms of the service see it. Each room owns a type for its settings, and asks for that
// type, so no room needs to know of those above it.
#pragma once

#include <typeinfo>

namespace berth {

class Sections {
 public:
  virtual ~Sections() = default;

  template <typename Section>
  [[nodiscard]] const Section& of() const {
    return *static_cast<const Section*>(find(typeid(Section)));
  }

 private:
  [[nodiscard]] virtual const void* find(const std::type_info& type) const = 0;
};

}  // namespace berth
