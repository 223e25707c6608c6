#include "sim/trace.h"

#include <cmath>
#include <map>

#include "base/csv.h"
#include "base/error.h"
#include "base/text.h"
#include "core/provider.h"

namespace berth::sim {
namespace {

std::string column_key(std::string_view heading) {
  std::string key = lower(heading);
  std::ranges::replace_if(key, [](char c) { return c == ' ' || c == '-'; }, '_');
  return key;
}

bool is_trace_header(std::span<const std::string> cells) {
  return std::ranges::any_of(cells, [](const auto& cell) { return column_key(cell) == "arrival_s"; });
}

class TraceReader {
 public:
  TraceReader(std::string_view text, std::span<const Symbol> classes, std::mt19937_64 random)
      : csv_(text, is_trace_header, "a header with arrival_s, departure_s and vcpus"),
        classes_(classes),
        random_(random) {}

  Trace read() {
    find_columns();
    while (csv_.next(row_)) trace_.arrivals.push_back(read_row());
    if (trace_.arrivals.empty()) invalid("there are no rows below the header");
    std::ranges::stable_sort(trace_.arrivals, std::less(), &Arrival::arrival_s);
    return std::move(trace_);
  }

 private:
  void find_columns() {
    const std::array known{"vm", "arrival_s", "departure_s", "vcpus", "memory_gb", "memory_mb", "batch", "class"};
    const CsvRow& header = csv_.header();
    for (std::size_t at = 0; at < header.cells.size(); ++at) {
      const std::string key = column_key(header.cells[at]);
      if (std::ranges::find(known, key) == known.end()) {
        trace_.unused_columns.push_back(quote(header.cells[at]));
      } else if (!columns_.emplace(key, at).second) {
        invalid("line {}: there are two columns {}", header.line, quote(key));
      }
    }
    for (const char* needed : {"departure_s", "vcpus"}) {
      if (!columns_.contains(needed)) invalid("line {}: there is no column '{}'", header.line, needed);
    }
    if (columns_.contains("memory_gb") && columns_.contains("memory_mb"))
      invalid("line {}: give memory_gb or memory_mb, not both", header.line);
  }

  [[nodiscard]] std::string text(const std::string& key) const {
    return columns_.contains(key) ? row_.cells[columns_.at(key)] : "";
  }
  [[noreturn]] void refuse(const std::string& key, std::string_view why) const {
    invalid("{}: {} {}", csv_.place(row_, columns_.at(key)), quote(text(key)), why);
  }
  [[nodiscard]] std::optional<double> number(const std::string& key, double min, double max, bool whole = false) const {
    if (!columns_.contains(key)) return std::nullopt;
    const std::size_t column = columns_.at(key);
    const auto value = whole ? std::optional<double>(csv_.integer(row_, column)) : csv_.number(row_, column);
    if (value && (*value < min || *value > max)) refuse(key, fmt::format("is not from {} to {}", min, max));
    return value;
  }

  Arrival read_row() {
    const auto arrival = number("arrival_s", 0, kMaxSeconds);
    if (!arrival) refuse("arrival_s", "is not a time; every row needs one");
    const double departure = number("departure_s", 0, kMaxSeconds).value_or(kNever);
    if (departure < *arrival) refuse("departure_s", "is before the arrival");
    const auto vcpus = number("vcpus", 1, kMaxAmount, true);
    if (!vcpus) refuse("vcpus", "is not a number; every row needs one");
    const double memory_mb = number("memory_mb", 0, kMaxAmount, true).value_or(0) +
                             (1024 * number("memory_gb", 0, kMaxAmount >> 10).value_or(0));
    return {*arrival, departure, std::llround(*vcpus), std::llround(memory_mb), read_class()};
  }

  Symbol read_class() {
    if (const std::string name = text("class"); !name.empty()) {
      Symbol named(name);
      if (classes_.empty() || std::ranges::find(classes_, named) != classes_.end()) return named;
      std::vector<std::string> names;
      for (const auto& known : classes_) names.emplace_back(known.text());
      refuse("class", "is not a class of the true matrix" + suggestion(name, names));
    }
    if (classes_.empty()) return {};
    ++trace_.drawn;
    const std::string batch = text("batch");
    Symbol& drawn = batches_[batch];
    if (drawn.empty() || batch.empty()) drawn = classes_[random_() % classes_.size()];
    return drawn;
  }

  CsvReader csv_;
  CsvRow row_;
  std::span<const Symbol> classes_;
  std::mt19937_64 random_;
  std::map<std::string, std::size_t> columns_;
  std::map<std::string, Symbol> batches_;
  Trace trace_;
};

}  // namespace

Trace read_trace(std::string_view text, std::span<const Symbol> classes, std::mt19937_64 random) {
  return TraceReader(text, classes, random).read();
}

}  // namespace berth::sim
