// The ledger's documents of one kind, as values of one type.
#pragma once

#include <map>
#include <mutex>

#include "base/error.h"
#include "base/json_fields.h"
#include "service/ledger/transaction.h"

namespace berth {

// Each text is decoded once. Safe on any thread, and for any fleet. The ledger's format is the version of its texts.
template <typename Value>
class Table {
 public:
  using Row = std::shared_ptr<const Value>;
  using Decode = Value (*)(const std::string& key, std::string_view text);

  explicit Table(
      std::string_view kind,
      Decode decode = [](const std::string& /*key*/, std::string_view text) { return from_json_text<Value>(text); })
      : kind_(kind), decode_(decode) {}

  [[nodiscard]] const std::string& kind() const { return kind_; }
  [[nodiscard]] const Fleet::Documents& texts(const Fleet& fleet) const { return fleet.documents(kind_); }
  [[nodiscard]] bool has(const Fleet& fleet, const std::string& key) const { return texts(fleet).find(key) != nullptr; }

  // Null if there is none. The pointer stays the same until the value is replaced.
  [[nodiscard]] Row get(const Fleet& fleet, const std::string& key) const {
    const Fleet::Documents& all = texts(fleet);
    const Cow<std::string>* text = all.find(key);
    if (text == nullptr) return nullptr;
    const std::scoped_lock lock(mutex_);
    if (decoded_.size() > 2 * all.size())
      std::erase_if(decoded_, [&](const auto& entry) { return all.find(entry.first) == nullptr; });
    auto& [source, row] = decoded_[key];
    if (source.get() != text->get()) row = std::make_shared<const Value>(decode_(key, **text));
    source = *text;
    return row;
  }

  // By key, from the first that is not less than `from`.
  [[nodiscard]] std::vector<std::pair<std::string, Row>> rows(const Fleet& fleet, const std::string& from = {}) const {
    std::vector<std::pair<std::string, Row>> found;
    texts(fleet).scan_from(from, [&](const std::string& key, const auto& /*text*/) {
      found.emplace_back(key, get(fleet, key));
      return true;
    });
    return found;
  }

  void put(Transaction& transaction, const std::string& key, const Value& value) const {
    transaction.record(PutDocument{kind_, key, Cow(to_json_text(value))});
  }
  void drop(Transaction& transaction, const std::string& key) const {
    if (has(transaction.fleet(), key)) transaction.record(DropDocument{kind_, key});
  }

 private:
  std::string kind_;
  Decode decode_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::pair<Cow<std::string>, Row>> decoded_;  // Holding a text keeps its address unique.
};

// Drops the documents of a kind whose keys lie from `from` up to before `until`.
inline void drop_documents(Transaction& transaction, const std::string& kind, const std::string& from,
                           const std::string& until) {
  Fleet::Documents(transaction.fleet().documents(kind))
      .scan_from(from, [&](const std::string& key, const auto& /*text*/) {
        if (key < until) transaction.record(DropDocument{kind, key});
        return key < until;
      });
}

// A key that sorts by time.
inline std::string time_key(Timestamp time) { return fmt::format("{:012}", std::max<Timestamp>(time, 0)); }

// Whether two sets hold the very same texts. It compares addresses, which stay unique while both are held.
inline bool are_same_documents(const Fleet::Documents& a, const Fleet::Documents& b) {
  bool same = a.size() == b.size();
  a.for_each([&](const std::string& key, const Cow<std::string>& text) {
    const Cow<std::string>* other = same ? b.find(key) : nullptr;
    same = other != nullptr && other->get() == text.get();
  });
  return same;
}

}  // namespace berth
