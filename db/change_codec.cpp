#include "db/change_codec.h"

#include <bit>
#include <cstring>

#include "base/error.h"
#include "db/change_fields.h"

namespace berth {
namespace db {
namespace {

constexpr char kCodecVersion = 3;
// A change is tagged with its index in the variant, so new kinds go at the end.
static_assert(std::variant_size_v<Change> == 14);
static_assert(std::endian::native == std::endian::little, "fixed-width values are copied as they lie in memory");

// Every step is a bijection, so damage within one word always shows.
std::uint64_t checksum_of(std::string_view bytes) {
  std::uint64_t sum = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof sum) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, std::min(sizeof word, bytes.size() - at));
    sum = std::rotl((sum ^ word) * 0x9E3779B97F4A7C15U, 29) + 1;
  }
  return sum;
}

template <typename Value>
concept FixedWidth = std::is_floating_point_v<Value> || std::is_enum_v<Value> || std::same_as<Value, Uuid>;

class Encoder {
 public:
  explicit Encoder(std::string& out) : out_(out) { out_.assign(1, kCodecVersion); }

  template <FixedWidth Value>
  void put(const Value& value) {
    out_.append(std::bit_cast<std::array<char, sizeof value>>(value).data(), sizeof value);
  }
  void put(bool value) { out_.push_back(static_cast<char>(value)); }
  void put(std::int64_t value) { put_varint(static_cast<std::uint64_t>(value)); }
  void put(std::string_view text) {
    put_varint(text.size());
    out_.append(text);
  }
  void put(const std::string& text) { put(std::string_view(text)); }
  void put(const Symbol& symbol) { put(symbol.text()); }
  void put(const Levels& levels) {
    for (const Level level : levels) put(level);
  }
  template <typename Item>
  void put(std::span<const Item> items) {
    put_varint(items.size());
    for (const auto& item : items) put(item);
  }
  template <typename Item>
  void put(const std::vector<Item>& items) {
    put(std::span(items));
  }
  template <typename Value>
  void put(const std::optional<Value>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <typename Value>
  void put(const Cow<Value>& value) {
    put(static_cast<bool>(value));
    if (value) put(*value);
  }
  template <Record Value>
  void put(const Value& value) {
    std::apply([&](const auto&... field) { (put(field), ...); }, fields_of(value));
  }
  void put(const SlowdownMatrix& matrix) {
    put(matrix.node_type());
    put(matrix.classes());
    put(matrix.neighbour_vcpus());
    put_varint(matrix.size() * matrix.size());
    for (std::size_t row = 0; row < matrix.size(); ++row) {
      for (std::size_t column = 0; column < matrix.size(); ++column) put(matrix.cell(row, column));
    }
  }
  void put(const Change& change) {
    put_varint(change.index());
    std::visit([this](const auto& step) { put(step); }, change);
  }

 private:
  void put_varint(std::uint64_t value) {
    for (; value >= 0x80U; value >>= 7U) out_.push_back(static_cast<char>(value | 0x80U));
    out_.push_back(static_cast<char>(value));
  }

  std::string& out_;
};

bool is_known(Policy policy) { return static_cast<std::size_t>(policy) < kPolicyNames.size(); }
bool is_known(Level level) { return static_cast<std::size_t>(level) < kLevelNames.size(); }
bool is_known(NameKind kind) { return kind == NameKind::kResourceClass || kind == NameKind::kTrait; }
bool is_known(CellSource source) {
  return source == CellSource::kMeasured || source == CellSource::kLearned || source == CellSource::kEstimated;
}

template <typename Value>
bool has_subject(const Value& /*value*/) {
  return true;
}
bool has_subject(const PutProvider& change) { return static_cast<bool>(change.provider); }
bool has_subject(const PutConsumer& change) { return static_cast<bool>(change.consumer); }
bool has_subject(const PutMatrix& change) { return static_cast<bool>(change.matrix); }
bool has_subject(const PutClass& change) { return static_cast<bool>(change.workload_class); }
bool has_subject(const PutAggregate& change) { return static_cast<bool>(change.aggregate); }

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) {
    expect(bytes.size() > kChecksumBytes, "it is cut short");
    rest_ = bytes.substr(0, bytes.size() - kChecksumBytes);
    std::uint64_t sum = 0;
    std::memcpy(&sum, bytes.data() + rest_.size(), sizeof sum);
    expect(sum == checksum_of(rest_), "its checksum is wrong");
    version_ = take(1)[0];
    expect(version_ >= 1 && version_ <= kCodecVersion, "its encoding is of another version");
  }

  template <typename Value>
  Value whole() {
    Value value{};
    get(value);
    expect(rest_.empty(), "it has bytes left over");
    return value;
  }

 private:
  static void expect(bool holds, const char* otherwise) {
    if (!holds) fail(Fault::kUnavailable, "a stored record is corrupt: {}", otherwise);
  }
  std::string_view take(std::size_t count) {
    expect(count <= rest_.size(), "it is cut short");
    const auto taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }
  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      expect(shift < 64, "a number is too long");
      const std::uint64_t byte = static_cast<unsigned char>(take(1)[0]);
      value |= (byte & 0x7FU) << shift;
      if (byte < 0x80U) return value;
    }
  }
  bool flag() {
    const auto value = varint();
    expect(value <= 1, "a flag is neither 0 nor 1");
    return value == 1;
  }

  template <FixedWidth Value>
  void get(Value& value) {
    std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
    if constexpr (std::is_enum_v<Value>) expect(is_known(value), "a value is out of range");
  }
  void get(bool& value) { value = flag(); }
  void get(std::int64_t& value) { value = static_cast<std::int64_t>(varint()); }
  void get(std::string& text) { text = take(varint()); }
  void get(Symbol& symbol) { symbol = Symbol(take(varint())); }
  void get(Levels& levels) {
    for (Level& level : levels) get(level);
  }
  template <typename Item>
  void get(std::vector<Item>& items) {
    constexpr std::uint64_t kMostToReserve = 1024;  // The count is not trusted until its items have been read.
    auto count = varint();
    items.reserve(std::min(count, kMostToReserve));
    for (; count > 0; --count) get(items.emplace_back());
  }
  template <typename Value>
  void get(std::optional<Value>& value) {
    if (flag()) get(value.emplace());
  }
  template <typename Value>
  void get(Cow<Value>& value) {
    if (flag()) get(value.edit());
  }
  template <Record Value>
  void get(Value& value) {
    std::size_t left = version_ < kCodecVersion ? kFieldsInEarlierVersions<Value>.at(version_ - 1) : SIZE_MAX;
    const auto get_if_stored = [&](auto& field) {
      if (left == 0) return;
      --left;
      get(field);
    };
    std::apply([&](auto&... field) { (get_if_stored(field), ...); }, fields_of(value));
    expect(has_subject(value), "a change is empty");
  }
  void get(Cow<SlowdownMatrix>& matrix) {
    expect(flag(), "a matrix is missing");
    Symbol node_type;
    std::vector<Symbol> classes;
    float neighbour_vcpus = 0;
    std::vector<MatrixCell> cells;
    get(node_type);
    get(classes);
    get(neighbour_vcpus);
    get(cells);
    expect(cells.size() == classes.size() * classes.size(), "a matrix is not square");
    matrix = Cow(SlowdownMatrix(std::move(node_type), std::move(classes), cells, neighbour_vcpus));
  }
  void get(Change& change) { get_kind(change, varint()); }
  template <std::size_t kKind = 0>
  void get_kind(Change& change, std::uint64_t kind) {
    if constexpr (kKind == std::variant_size_v<Change>) {
      expect(false, "a change is of an unknown kind");
    } else if (kind == kKind) {
      get(change.emplace<kKind>());
    } else {
      get_kind<kKind + 1>(change, kind);
    }
  }

  std::string_view rest_;
  char version_ = 0;
};

}  // namespace
}  // namespace db

void append_checksum(std::string& bytes) {
  bytes.append(std::bit_cast<std::array<char, kChecksumBytes>>(db::checksum_of(bytes)).data(), kChecksumBytes);
}

std::int64_t document_checksum(const PutDocument& document) {
  const std::uint64_t of_text = document.text ? db::checksum_of(*document.text) : 0;
  return std::bit_cast<std::int64_t>(db::checksum_of(document.kind) ^ std::rotl(db::checksum_of(document.key), 21) ^
                                     std::rotl(of_text, 42));
}

void encode_changes(std::span<const Change> changes, std::string& out) {
  db::Encoder(out).put(changes);
  append_checksum(out);
}

std::vector<Change> decode_changes(std::string_view bytes) { return decode_part<std::vector<Change>>(bytes); }

template <typename Part>
std::string encode_part(const Part& part) {
  std::string out;
  db::Encoder(out).put(part);
  append_checksum(out);
  return out;
}

template <typename Part>
Part decode_part(std::string_view bytes) {
  return db::Decoder(bytes).whole<Part>();
}

template std::string encode_part(const Constraints&);
template std::string encode_part(const Move&);
template std::string encode_part(const Levels&);
template std::string encode_part(const Cow<SlowdownMatrix>&);
template std::string encode_part(const std::vector<QoePoint>&);
template Constraints decode_part(std::string_view);
template Move decode_part(std::string_view);
template Levels decode_part(std::string_view);
template Cow<SlowdownMatrix> decode_part(std::string_view);
template std::vector<QoePoint> decode_part(std::string_view);

}  // namespace berth
