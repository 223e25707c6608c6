#include "models/iada/trace_csv.h"

#include "base/csv.h"
#include "base/error.h"
#include "base/options.h"
#include "base/text.h"
#include "core/metric_names.h"
#include "models/iada/run_lengths.h"

namespace berth::iada {
namespace {

constexpr double kLargestValue = 1e18;
using Cells = std::span<const std::string>;

bool is_iada_metric(const std::string& name) { return std::ranges::count(kIadaMetrics, lower(name)) > 0; }
bool is_label(const std::string& name) { return equal_ignoring_case(name, "label"); }
bool is_numeric(const std::string& cell) { return parse_typed_number(cell).has_value(); }

bool is_position(const std::string& name) {
  constexpr std::array<std::string_view, 10> kNames{"index", "row",      "id",   "t",      "time",
                                                    "date",  "datetime", "step", "second", "timestamp"};
  return std::ranges::count(kNames, lower(name)) > 0;
}

CsvReader open_table(std::string_view text, Columns wanted) {
  const auto has_metrics = [wanted](Cells cells) {
    return std::ranges::any_of(cells, is_iada_metric) &&
           (wanted != Columns::kLabelled || std::ranges::any_of(cells, is_label));
  };
  const std::string expected = fmt::format("{}some of netp, nets, blk, mbw, llcmr, llcocc and cpu",
                                           wanted == Columns::kLabelled ? "label, and " : "");
  if (wanted != Columns::kAny) return {text, has_metrics, expected};
  const auto has_names = [](std::ptrdiff_t least) {
    return [least](Cells cells) {
      return std::ranges::none_of(cells, is_numeric) && std::ssize(cells) - std::ranges::count(cells, "") >= least;
    };
  };
  // The surest sign of a header is tried first, since a title looks like the header of one column.
  for (const auto& test : {CsvReader::HeaderTest(has_metrics), CsvReader::HeaderTest(has_names(2))}) {
    try {
      return {text, test, expected};
    } catch (const Error&) {
      continue;
    }
  }
  return {text, has_names(1), expected + ", or the name of any other series"};
}

// It takes a copy of the reader, to look ahead.
std::vector<std::size_t> metric_columns(CsvReader reader) {
  const auto& names = reader.header().cells;
  std::vector<bool> chosen(names.size());
  std::transform(names.begin(), names.end(), chosen.begin(), is_iada_metric);
  if (std::ranges::none_of(names, is_iada_metric)) {
    for (CsvRow row; reader.next(row);) {
      for (std::size_t at = 0; at < names.size(); ++at)
        chosen[at] = chosen[at] || (is_numeric(row.cells[at]) && !is_position(names[at]) && !is_label(names[at]));
    }
  }
  std::vector<std::size_t> columns;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (chosen[at]) columns.push_back(at);
  }
  if (columns.empty()) invalid("it has no column of measurements");
  if (columns.size() > kMaxChannels) invalid("it has more than {} columns of measurements", kMaxChannels);
  return columns;
}

Trace read_table(std::string_view text, Columns wanted) {
  CsvReader reader = open_table(text, wanted);
  const auto& names = reader.header().cells;
  const std::vector<std::size_t> columns = metric_columns(reader);
  const auto label = std::ranges::find_if(names, is_label) - names.begin();
  Trace trace;
  Series& series = trace.series;
  for (const std::size_t column : columns) {
    if (series.find(lower(names[column]))) invalid("the column {} is there twice", quote(names[column]));
    series.metrics.push_back(lower(names[column]));
  }
  for (CsvRow row; reader.next(row);) {
    for (const std::size_t column : columns) {
      const double value = reader.number(row, column).value_or(NAN);
      if (std::abs(value) > kLargestValue) invalid("{}: the number is too large", reader.place(row, column));
      series.values.push_back(static_cast<float>(value));
    }
    series.times.push_back(static_cast<double>(series.rows()));
    if (wanted == Columns::kLabelled) trace.labels.push_back(row.cells[label]);
  }
  if (series.rows() == 0) invalid("it has no rows below its header");
  if (is_iada_metric(series.metrics.front())) series = series.select(kIadaMetrics);
  return trace;
}

}  // namespace

Trace read_trace(const DataFile& file, Columns wanted) {
  return naming_file(file, [&] { return read_table(file.text, wanted); });
}

}  // namespace berth::iada
