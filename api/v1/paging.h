// Lists, a page at a time.
#pragma once

#include "api/call.h"
#include "base/text.h"
#include "service/ledger/table.h"

namespace berth {

inline std::size_t page_limit(const Call& call) {
  constexpr std::int64_t kLargestPage = 100'000;
  const auto text = call.parameter("limit").value_or("1000");
  const auto limit = parse_integer(text).value_or(0);
  if (limit < 1) invalid("limit: {} is not a whole number from 1.", quote(text));
  return std::min(limit, kLargestPage);
}

inline std::string marker_text(const std::string& key) { return key; }
inline std::string marker_text(const Symbol& key) { return std::string(key.text()); }
inline std::string marker_text(const Uuid& key) { return key.text(); }

// Lists the entries after `marker` for which `keep(value)` holds. The marker need not exist any more.
template <typename Key, typename Value>
Response paged(const Call& call, std::string_view list, const PersistentMap<Key, Value>& entries,
               const std::optional<Key>& marker, const auto& keep, const auto& write) {
  std::size_t room = page_limit(call);
  return json_response(200, [&](JsonWriter& out) {
    const Key* last = nullptr;
    bool has_more = false;
    out.array(list, [&] {
      entries.scan_from(marker.value_or(Key()), [&](const Key& key, const Value& value) {
        if (key == marker || !keep(value)) return true;
        has_more = room-- == 0;
        if (has_more) return false;
        if constexpr (std::invocable<decltype(write), JsonWriter&, const Key&, const Value&>) {
          out.object([&] { write(out, key, value); });
        } else {
          out.object([&] { write(out, value); });
        }
        last = &key;
        return true;
      });
    });
    has_more ? out.field("next", marker_text(*last)) : out.key("next").null();
  });
}

// A page of a sorted list. Its marker is the number of entries passed.
struct Slice {
  std::size_t begin = 0;
  std::size_t end = 0;
  bool has_more = false;

  void write(JsonWriter& out, std::string_view list, const auto& write_entry) const {
    out.array(list, [&] {
      for (std::size_t at = begin; at < end; ++at) out.object([&] { write_entry(at); });
    });
    has_more ? out.field("next", std::to_string(end)) : out.key("next").null();
  }
};

inline Slice slice_of(const Call& call, std::size_t entries) {
  const std::string_view marker = call.parameter("marker").value_or("");
  const std::int64_t first = marker.empty() ? 0 : parse_integer(marker).value_or(-1);
  if (first < 0) invalid("marker: {} is not the `next` of a sorted page.", quote(marker));
  const std::size_t begin = std::min<std::size_t>(first, entries);
  const std::size_t end = std::min(begin + page_limit(call), entries);
  return {begin, end, end < entries};
}

template <typename Key>
std::optional<Key> text_marker(const Call& call) {
  const auto marker = call.parameter("marker");
  return marker ? std::optional(Key(*marker)) : std::nullopt;
}

inline constexpr auto kKeepAll = [](const auto& /*value*/) { return true; };

template <typename Value>
Response paged(Call& call, std::string_view list, const Table<Value>& table, const auto& write) {
  return paged(call, list, table.texts(call.fleet()), text_marker<std::string>(call), kKeepAll,
               [&](JsonWriter& out, const std::string& key, const Cow<std::string>& /*text*/) {
                 write(out, *table.get(call.fleet(), key));
               });
}

}  // namespace berth
