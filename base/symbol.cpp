#include "base/symbol.h"

#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace berth {
namespace {

class SymbolTable {
 public:
  Symbol::Entry* hold(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    auto found = entries_.find(text);
    if (found == entries_.end()) {
      if (entries_.size() >= sweep_at_) sweep();
      auto entry = std::make_unique<Symbol::Entry>();
      entry->text = text;
      entry->id = next_id();
      const std::string_view key = entry->text;
      found = entries_.emplace(key, std::move(entry)).first;
    }
    found->second->holders.fetch_add(1, std::memory_order_relaxed);
    return found->second.get();
  }

 private:
  static constexpr std::size_t kFewestToSweep = 4096;

  std::uint32_t next_id() {
    if (free_ids_.empty()) return ++last_id_;
    const auto id = free_ids_.back();
    free_ids_.pop_back();
    return id;
  }

  // A count leaves zero only under the mutex, so an entry seen at zero here stays there.
  void sweep() {
    std::erase_if(entries_, [this](const auto& item) {
      const bool unused = item.second->holders.load(std::memory_order_acquire) == 0;
      if (unused) free_ids_.push_back(item.second->id);
      return unused;
    });
    sweep_at_ = kFewestToSweep + (2 * entries_.size());
  }

  std::mutex mutex_;
  std::unordered_map<std::string_view, std::unique_ptr<Symbol::Entry>> entries_;
  std::vector<std::uint32_t> free_ids_;
  std::uint32_t last_id_ = 0;
  std::size_t sweep_at_ = kFewestToSweep;
};

}  // namespace

Symbol::Symbol(std::string_view text) {
  static auto* const table = new SymbolTable;  // Never destroyed: static symbols outlive any static table.
  if (!text.empty()) entry_ = table->hold(text);
}

}  // namespace berth
