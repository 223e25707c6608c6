// What background jobs have worked out about a fleet, such as its measured load. None of it is stored.
#pragma once

#include <memory>
#include <typeindex>
#include <vector>

#include "base/cow.h"

namespace berth {

// At most one immutable value of each type. Copies share them.
class Overlays {
 public:
  // Null if none has been published.
  template <typename T>
  [[nodiscard]] const T* find() const {
    if (!entries_) return nullptr;
    for (const auto& [type, value] : *entries_) {
      if (type == typeid(T)) return static_cast<const T*>(value.get());
    }
    return nullptr;
  }

  // Null withdraws it.
  template <typename T>
  void set(std::shared_ptr<const T> value) {
    auto& entries = entries_.edit();
    std::erase_if(entries, [](const auto& entry) { return entry.first == typeid(T); });
    if (value) entries.emplace_back(typeid(T), std::move(value));
  }

 private:
  Cow<std::vector<std::pair<std::type_index, std::shared_ptr<const void>>>> entries_;
};

}  // namespace berth
