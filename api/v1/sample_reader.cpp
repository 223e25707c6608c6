#include "api/v1/sample_reader.h"

#include <cmath>

#include "base/text.h"
#include "base/workbook.h"
#include "service/input/field.h"

namespace berth::v1 {
namespace {

constexpr std::array<Synonyms, 3> kSampleHeadings{
    {{"node", "host hostname host_name hypervisor"},
     {"workload", "vm vm_name instance guest"},
     {"time",
      "timestamp time_stamp date_time datetime ts epoch epoch_s epoch_ms unix_time unixtime time_s time_ms time_utc "
      "timestamp_s timestamp_ms timestamp_utc @timestamp sample_time clock date"}}};
constexpr std::string_view kTimeExample = "is neither a number nor like 2026-01-02T03:04:05Z.";

void read_json_sample(const Json& json, const TimeZone& zone, BatchBuilder& builder, const BatchBuilder::Place& place) {
  if (json.as<Json::Object>() == nullptr) invalid("it must be an object.");
  for (const auto& [key, value] : json.members()) {
    if (key == "node" || key == "workload") {
      if (!value.is_null() && value.as<std::string>() == nullptr) invalid("{} must be text.", key);
    } else if (key != "time" && key != "metrics") {
      invalid("{} is none of node, workload, time and metrics.", quote(key));
    }
  }
  const Json& time = json["time"];
  const auto when = time.is_number() ? time_in_number(time.number(), zone) : time_in_text(time.text(), zone);
  if (!when && !time.is_null()) invalid("time: {} {}", quote(time.text()), kTimeExample);
  const auto* metrics = json["metrics"].as<Json::Object>();
  if (metrics == nullptr || metrics->size() > kMaxMetrics) {
    invalid("metrics must be an object of at most {} numbers.", kMaxMetrics);
  }
  for (const auto& [name, value] : *metrics) {
    if (value.is_null()) continue;
    if (!value.is_number()) invalid("metrics: {} must be a number.", quote(name));
    builder.add_value(builder.metric(name), value.number());
  }
  builder.finish(json["node"].text(), json["workload"].text(), when, place);
}

SampleBatch read_json_samples(const Json& json, const TimeZone& zone, BatchBuilder& builder) {
  const Field body(json);
  body.allow({"samples"});
  const auto* samples = body.at("samples").json().as<Json::Array>();
  if (samples == nullptr) body.at("samples").reject("must be a list.");
  std::size_t at = 0;
  const BatchBuilder::Place place = [&] { return fmt::format("samples[{}]", at); };
  for (; at < samples->size(); ++at) {
    try {
      read_json_sample((*samples)[at], zone, builder, place);
    } catch (const Error& error) {
      fail(error.fault(), "{}: {}", place(), error.what());
    }
  }
  return builder.take();
}

std::vector<std::string> sample_words(std::span<const std::string> headings) {
  std::vector<std::string> words;
  std::ranges::transform(headings, std::back_inserter(words), heading_word);
  use_own_words(words, kSampleHeadings);
  return words;
}

CsvReader open_samples(std::string_view text) {
  if (is_workbook(text)) invalid("Save the sheet as CSV, since a workbook holds 50% as 0.5.");
  const auto is_header = [](std::span<const std::string> cells) {
    const auto names_a_subject = [](const std::string& word) { return word == "node" || word == "workload"; };
    return cells.size() > 1 && std::ranges::any_of(sample_words(cells), names_a_subject);
  };
  return {text, is_header, "node or workload, time, and a column for each metric"};
}

// A column for each metric, or one row for each value under `metric` and `value`.
class CsvSamples {
 public:
  CsvSamples(std::string_view text, const TimeZone& zone, BatchBuilder& builder)
      : reader_(open_samples(text)), words_(sample_words(reader_.header().cells)), zone_(zone), builder_(&builder) {
    const CsvRow& header = reader_.header();
    if (header.cells.size() > kMaxMetrics + 3) invalid("line {}: there are over {} metrics.", header.line, kMaxMetrics);
    std::set<std::string> seen;
    for (std::size_t at = 0; at < words_.size(); ++at) {
      const bool is_metric =
          has(metric_) ? words_[at] == "value" : at != node_ && at != workload_ && at != time_ && at != date_;
      const BatchBuilder::Metric* metric = is_metric ? &metric_of(at) : nullptr;
      const std::string name = is_metric ? std::string(metric->name.text()) : words_[at];
      if (!seen.insert(name).second) invalid("line {}: {} heads two columns.", header.line, quote(name));
      if (is_metric) columns_.push_back({at, metric});
    }
    if (columns_.empty()) invalid("line {}: there is no column for a metric.", header.line);
  }

  SampleBatch read() {
    CsvRow row;
    const BatchBuilder::Place place = [&] { return fmt::format("line {}", row.line); };
    std::vector<std::optional<double>> values(columns_.size());
    while (reader_.next(row)) {
      const auto cell = [&](std::size_t at) { return at < row.cells.size() ? std::string_view(row.cells[at]) : ""; };
      const auto when = has(time_) ? std::optional(time_in(row)) : std::nullopt;
      for (std::size_t at = 0; at < columns_.size(); ++at) values[at] = value_in(row, columns_[at]);
      try {
        for (std::size_t at = 0; at < columns_.size(); ++at) {
          if (values[at])
            builder_->add_value(has(metric_) ? builder_->metric(cell(metric_)) : *columns_[at].metric, *values[at]);
        }
        builder_->finish(cell(node_), cell(workload_), when, place);
      } catch (const Error& error) {
        fail(error.fault(), "{}: {}", place(), error.what());
      }
    }
    refuse_unnamed_times();
    SampleBatch batch = builder_->take();
    batch.report.columns = readings();
    return batch;
  }

 private:
  struct Column {
    std::size_t at = 0;
    const BatchBuilder::Metric* metric = nullptr;
    bool has_cells = false;
    bool is_words = false;
    bool has_only_times = true;
  };

  [[nodiscard]] std::size_t position_of(std::string_view word) const {
    return std::ranges::find(words_, word) - words_.begin();
  }
  [[nodiscard]] bool has(std::size_t column) const { return column < words_.size(); }

  const BatchBuilder::Metric& metric_of(std::size_t at) {
    try {
      return builder_->metric(reader_.header().cells[at]);
    } catch (const Error& error) {
      fail(error.fault(), "line {}: {}", reader_.header().line, error.what());
    }
  }

  double time_in(const CsvRow& row) {
    // A spreadsheet counts days from 30 December 1899. These are the years 2000 to 2100.
    constexpr double kSerialOf1970 = 25'569;
    constexpr double kFirstSerial = 36'526;
    constexpr double kLastSerial = 73'051;
    const std::string& cell = row.cells[time_];
    const bool is_time_of_day = has(date_) && cell.find(':') <= 2;
    const std::string text = is_time_of_day ? row.cells[date_] + ' ' + cell : cell;
    if (last_time_ && last_time_->first == text) return last_time_->second;
    std::optional<double> time;
    if (text.find_first_of(":/T") != std::string::npos || text.find('-', 1) == 4) {
      time = parse_iso_time(text, zone_);
      if (!time) invalid("{}: {} {}", reader_.place(row, time_), quote(text), kTimeExample);
    } else if (const auto number = reader_.number(row, time_)) {
      time = *number >= kFirstSerial && *number < kLastSerial
                 ? zone_.from_local(std::round((*number - kSerialOf1970) * 86'400))
                 : time_in_number(*number, zone_);
    } else {
      invalid("{}: the sample has no time.", reader_.place(row, time_));
    }
    return last_time_.emplace(text, *time).second;
  }

  // Whether a cell in a table without a column of times could be the time of a sample.
  [[nodiscard]] bool is_like_a_time(const std::string& cell) const {
    constexpr double kLongestHistory = 60 * 86'400;
    const auto digits = std::ranges::count_if(cell, [](unsigned char c) { return std::isdigit(c) != 0; });
    if (digits >= 6 && std::isdigit(static_cast<unsigned char>(cell[0])) != 0 && cell.find_first_of("/:") <= 16 &&
        std::ranges::count(cell, '.') < 3)
      return true;
    const auto time = time_in_text(cell, zone_);
    return time && (!parse_number(cell) || std::abs(*time - now_) < kLongestHistory);
  }

  // A column that is not berth's own metric, and whose first cell is words, holds notes and is passed over.
  std::optional<double> value_in(CsvRow& row, Column& column) const {
    std::string& cell = row.cells[column.at];
    if (cell.empty()) return std::nullopt;
    const bool is_other = !column.metric->is_berths && !has(metric_);
    column.has_only_times = column.has_only_times && is_other && !has(time_) && is_like_a_time(cell);
    if (cell.ends_with('%')) cell = trim(cell.substr(0, cell.size() - 1));
    if (!std::exchange(column.has_cells, true) && is_other) {
      try {
        return reader_.number(row, column.at);
      } catch (const Error&) {
        column.is_words = column.has_only_times || std::isdigit(static_cast<unsigned char>(cell[0])) == 0;
      }
    }
    return column.is_words ? std::nullopt : reader_.number(row, column.at);
  }

  void refuse_unnamed_times() const {
    for (const Column& column : columns_) {
      if (column.has_cells && column.has_only_times)
        invalid("{}: it seems to hold the samples' times; call it time.", reader_.place(reader_.header(), column.at));
    }
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::string>> readings() const {
    std::vector<std::pair<std::string, std::string>> found;
    for (std::size_t at = 0; at < words_.size(); ++at) {
      const bool counts =
          at == node_ || at == workload_ || at == time_ || at == date_ || at == metric_ || words_[at] == "value";
      found.emplace_back(reader_.header().cells[at], counts ? words_[at] : "passed over");
    }
    for (const Column& column : has(metric_) ? std::span<const Column>() : columns_) {
      const BatchBuilder::Metric& metric = *column.metric;
      const std::string name((metric.stands_for.empty() ? metric.name : metric.stands_for).text());
      found[column.at].second = column.is_words ? "passed over" : metric.is_berths ? name : "a metric of your own";
    }
    return found;
  }

  CsvReader reader_;
  std::vector<std::string> words_;
  TimeZone zone_;
  BatchBuilder* builder_;
  std::size_t node_ = position_of("node");  // These five are past the end if there is no such column.
  std::size_t workload_ = position_of("workload");
  std::size_t time_ = position_of("time");
  std::size_t date_ = position_of("date");
  std::size_t metric_ = has(position_of("value")) ? position_of("metric") : words_.size();
  std::vector<Column> columns_;
  std::optional<std::pair<std::string, double>> last_time_;  // Most rows have the time of the row above.
  double now_ = precise_unix_time();
};

TimeZone zone_of(const Call& call) {
  try {
    return TimeZone(call.parameter("timezone").value_or("UTC"));
  } catch (const Error& error) {
    invalid("timezone: {}", error.what());
  }
}

}  // namespace

SampleBatch read_samples(Call& call) {
  BatchBuilder builder(call.fleet());
  const TimeZone zone = zone_of(call);
  return call.has_csv() ? CsvSamples(call.request.body, zone, builder).read()
                        : read_json_samples(call.json(), zone, builder);
}

std::size_t line_of_sample_header(std::string_view text) { return open_samples(text).header().line; }

}  // namespace berth::v1
