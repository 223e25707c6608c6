#include "api/v1/sample_reader.h"

#include <cmath>
#include <map>

#include "base/clock.h"
#include "base/csv.h"
#include "base/dates.h"
#include "base/text.h"
#include "core/metric_names.h"
#include "service/input/field.h"
#include "service/input/resource_table.h"
#include "service/ledger/registration.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kMaxSamples = 500'000;
constexpr std::size_t kMaxSampleValues = 4'000'000;
constexpr std::size_t kMaxMetricName = 64;
constexpr std::size_t kMaxMetricNames = 4096;  // In one request.
constexpr std::size_t kUnknownNamed = 20;
constexpr double kMaxMetricValue = 1e30;
constexpr double kMaxClockLeadSeconds = 3600;
// Counters that are read a moment apart give a little more than all.
constexpr double kRoundedHundred = 100.5;
constexpr std::array<Synonyms, 3> kSampleHeadings{{{"node", "host hostname host_name hypervisor"},
                                                   {"workload", "vm vm_name instance guest"},
                                                   {"time", "date_time datetime time_utc time_ms timestamp_ms date"}}};

// Milliseconds, microseconds or nanoseconds, where seconds would lie over three thousand years ahead.
double in_seconds(double time) {
  for (int step = 0; step < 3 && time > 1e11; ++step) time /= 1000;
  return time;
}

double time_from_text(std::string_view text) {
  const auto time = parse_iso_time(text);
  if (!time) invalid("time: {} is neither a number nor like 2026-01-02T03:04:05Z.", quote(text));
  return *time;
}

bool is_per_cent(std::string_view metric) {
  return std::ranges::count(kIadaMetrics, metric) + std::ranges::count(kPressureMetrics, metric) > 0;
}

// Its errors name no place: callers add that only when there is one to report, as paths are slow to build.
class BatchBuilder {
 public:
  struct Metric {
    Symbol name;
    bool is_per_cent = false;
  };

  BatchBuilder(const Fleet& fleet, bool is_strict) : fleet_(&fleet), is_strict_(is_strict) {}

  const Metric& metric(std::string_view written) {
    if (const auto known = metrics_.find(written); known != metrics_.end()) return known->second;
    std::string name = lower(trim(written));
    if (name == "cpu wait" || name == "cpu-wait") name = kCpuWaitMetric;
    if (name.empty() || name.size() > kMaxMetricName || std::ranges::any_of(name, is_control)) {
      invalid("{} is no metric's name, which has 1 to {} characters.", quote(written), kMaxMetricName);
    }
    if (metrics_.size() == kMaxMetricNames) invalid("a request may name {} metrics at most.", kMaxMetricNames);
    return metrics_.emplace(written, Metric{Symbol(name), is_per_cent(name)}).first->second;
  }

  void add_value(const Metric& metric, double value) {
    const bool is_share = metric.is_per_cent || metric.name.text() == kMemoryMetric;
    if (is_share && value > 100 && value <= kRoundedHundred) value = 100;
    if (metric.is_per_cent && (value < 0 || value > 100)) {
      invalid("{} is per cent, from 0 to 100, not {}.", metric.name.text(), value);
    }
    if (std::abs(value) > kMaxMetricValue) invalid("{} is beyond {}.", quote(metric.name.text()), kMaxMetricValue);
    if (++value_count_ > kMaxSampleValues)
      fail(Fault::kTooLarge, "a request may hold {} values at most.", kMaxSampleValues);
    values_.emplace_back(metric.name, static_cast<float>(value));
  }

  // Ends a sample, whose values have been added.
  void finish(std::string_view node, std::string_view workload, std::optional<double> time) {
    if (node.empty() && workload.empty()) invalid("it needs a node or a workload.");
    if (time && (*time < 0 || *time > now_ + kMaxClockLeadSeconds)) {
      invalid("time: {} is not in seconds since 1970, or lies more than an hour ahead.", *time);
    }
    const std::size_t seen = batch_.accepted + batch_.skipped;
    if (seen == kMaxSamples) fail(Fault::kTooLarge, "a request may hold {} samples at most.", kMaxSamples);
    // Samples without a time are all kept, in the order sent.
    if (!time) time = now_ + (static_cast<double>(seen) * 1e-6);
    check_demand(workload.empty(), seen);
    const auto subject = find_subject(node, workload);
    if (subject && !values_.empty()) {
      ++batch_.accepted;
      if (subject->kind == SubjectKind::kWorkload) part_with_qoe(subject->uuid, *time);
      if (!values_.empty())
        batch_.samples.push_back(
            {*subject, *time, {std::make_move_iterator(values_.begin()), std::make_move_iterator(values_.end())}});
    } else {
      ++batch_.skipped;
      if (!subject && batch_.unknown.size() < kUnknownNamed)
        batch_.unknown.emplace((workload.empty() ? node : workload).substr(0, 255));
    }
    values_.clear();
  }

  SampleBatch take() { return std::move(batch_); }

 private:
  void check_demand(bool is_of_node, std::size_t earlier_samples) {
    for (const auto& [name, value] : values_) {
      const float greatest = greatest_per_cent(name.text(), is_of_node);
      if ((value >= 0 && value <= greatest) || (name.text() != kCpuWaitMetric && name.text() != kMemoryMetric))
        continue;
      const std::string fault = fmt::format("{} is per cent, from 0 to {}, not {}.", name.text(), greatest, value);
      if (is_strict_) invalid("{}", fault);
      if (batch_.warning.empty())
        batch_.warning = fmt::format("sample {}: {} Profiles leave such values out.", earlier_samples + 1, fault);
    }
  }

  void part_with_qoe(const Uuid& workload, double time) {
    const auto qoe = std::ranges::find(values_, kQoeMetric, [](const auto& value) { return value.first.text(); });
    if (qoe == values_.end()) return;
    if (qoe->second < 0) invalid("qoe cannot be negative.");
    if (qoe->second > kMaxQoe) invalid("qoe cannot be above {:.0f}.", kMaxQoe);
    batch_.samples.push_back({{SubjectKind::kQoe, workload}, time, {*qoe}});
    values_.erase(qoe);
  }

  [[nodiscard]] std::optional<Subject> find_subject(std::string_view node, std::string_view workload) const {
    if (workload.empty()) {
      const Node* found = fleet_->find_node(node);
      return found != nullptr ? std::optional(Subject{SubjectKind::kNode, found->root().uuid}) : std::nullopt;
    }
    const Consumer* found = find_reported_workload(*fleet_, node, workload);
    return found != nullptr ? std::optional(Subject{SubjectKind::kWorkload, found->uuid}) : std::nullopt;
  }

  const Fleet* fleet_;
  bool is_strict_;
  double now_ = precise_unix_time();
  std::map<std::string, Metric, std::less<>> metrics_;
  std::vector<std::pair<Symbol, float>> values_;
  std::size_t value_count_ = 0;
  SampleBatch batch_;
};

void read_json_sample(const Json& json, BatchBuilder& builder) {
  if (json.as<Json::Object>() == nullptr) invalid("it must be an object.");
  for (const auto& [key, value] : json.members()) {
    if (key == "node" || key == "workload") {
      if (!value.is_null() && value.as<std::string>() == nullptr) invalid("{} must be text.", key);
    } else if (key != "time" && key != "metrics") {
      invalid("{} is none of node, workload, time and metrics.", quote(key));
    }
  }
  const Json& time = json["time"];
  std::optional<double> when;
  if (!time.is_null()) when = time.is_number() ? in_seconds(time.number()) : time_from_text(time.text());
  const auto* metrics = json["metrics"].as<Json::Object>();
  if (metrics == nullptr || metrics->size() > kMaxMetrics) {
    invalid("metrics must be an object of at most {} numbers.", kMaxMetrics);
  }
  for (const auto& [name, value] : *metrics) {
    if (value.is_null()) continue;
    if (!value.is_number()) invalid("metrics: {} must be a number.", quote(name));
    builder.add_value(builder.metric(name), value.number());
  }
  builder.finish(json["node"].text(), json["workload"].text(), when);
}

void read_json_samples(const Json& json, BatchBuilder& builder) {
  const Field body(json);
  body.allow({"samples"});
  const auto* samples = body.at("samples").json().as<Json::Array>();
  if (samples == nullptr) body.at("samples").reject("must be a list.");
  for (std::size_t at = 0; at < samples->size(); ++at) {
    try {
      read_json_sample((*samples)[at], builder);
    } catch (const Error& error) {
      fail(error.fault(), "samples[{}]: {}", at, error.what());
    }
  }
}

// A column for each metric, or one row for each value under `metric` and `value`.
class CsvSamples {
 public:
  CsvSamples(std::string_view text, BatchBuilder& builder)
      : reader_(text, is_header, "node or workload, time, and a column for each metric"), builder_(&builder) {
    const auto& header = reader_.header();
    const std::vector<std::string> names = names_in(header.cells);
    for (std::size_t column = 0; column < header.cells.size(); ++column) {
      const std::string& name = names[column];
      if (!columns_.emplace(name, column).second) invalid("line {}: {} heads two columns.", header.line, quote(name));
    }
    if (columns_.size() > kMaxMetrics + 3) invalid("line {}: there are over {} metrics.", header.line, kMaxMetrics);
  }

  void read() {
    const auto node = take("node");
    const auto workload = take("workload");
    const auto time = take("time");
    const auto metric = columns_.size() == 2 && columns_.contains("value") ? take("metric") : std::nullopt;
    if (columns_.empty()) invalid("line {}: there is no column for a metric.", reader_.header().line);
    std::vector<std::optional<double>> values;
    for (CsvRow row; reader_.next(row);) {
      const auto cell = [&](std::optional<std::size_t> column) {
        return column ? std::string_view(row.cells[*column]) : "";
      };
      const auto when = time ? time_in(row, *time) : std::nullopt;
      values.clear();
      for (const auto& [name, column] : columns_) {
        if (std::string& text = row.cells[column]; text.ends_with('%')) text = trim(text.substr(0, text.size() - 1));
      }
      if (!metric) drop_text_columns(row);
      for (const auto& [name, column] : columns_) values.push_back(reader_.number(row, column));
      try {
        for (auto value = values.begin(); const auto& [name, column] : columns_) {
          if (const auto number = *value++)
            builder_->add_value(builder_->metric(metric ? cell(metric) : name), *number);
        }
        builder_->finish(cell(node), cell(workload), when);
      } catch (const Error& error) {
        fail(error.fault(), "line {}: {}", row.line, error.what());
      }
    }
  }

 private:
  static std::vector<std::string> names_in(std::span<const std::string> headings) {
    std::vector<std::string> words;
    for (const std::string& heading : headings) {
      const std::string word = heading_word(heading);
      words.push_back(word == "timestamp" || word == "time_s" ? "time" : word);
    }
    use_own_words(words, kSampleHeadings);
    // Any other metric keeps its name, by which a model may know it.
    for (std::size_t at = 0; at < words.size(); ++at) {
      const std::string& word = words[at];
      const bool is_own = is_per_cent(word) || word == kCpuWaitMetric || word == kMemoryMetric ||
                          std::ranges::count(kSampleHeadings, word, &Synonyms::word) > 0;
      if (!is_own) words[at] = lower(headings[at]);
    }
    return words;
  }

  static bool is_header(std::span<const std::string> cells) {
    return cells.size() > 1 && std::ranges::any_of(names_in(cells), [](const std::string& name) {
             return name == "node" || name == "workload";
           });
  }

  [[nodiscard]] std::optional<double> time_in(const CsvRow& row, std::size_t column) const {
    // A spreadsheet counts days from 30 December 1899. These are the years 2000 to 2100.
    constexpr double kSerialOf1970 = 25'569;
    constexpr double kFirstSerial = 36'526;
    constexpr double kLastSerial = 73'051;
    const std::string& cell = row.cells[column];
    if (cell.size() > 4 && cell[4] == '-') {
      if (const auto time = parse_iso_time(cell)) return time;
    }
    if (cell.find(':') != std::string::npos)
      invalid("{}: {} is neither a number nor like 2026-01-02T03:04:05Z.", reader_.place(row, column), quote(cell));
    const auto time = reader_.number(row, column);
    if (!time) return std::nullopt;
    return *time >= kFirstSerial && *time < kLastSerial ? std::round((*time - kSerialOf1970) * 86'400)
                                                        : in_seconds(*time);
  }

  // A column of notes, say: one that is not berth's own metric, and whose first cell is words.
  void drop_text_columns(const CsvRow& row) {
    std::erase_if(columns_, [&](const auto& entry) {
      const std::string& cell = row.cells[entry.second];
      if (cell.empty() || !judged_.insert(entry.second).second || is_per_cent(entry.first) ||
          entry.first == kCpuWaitMetric)
        return false;
      try {
        std::ignore = reader_.number(row, entry.second);
        return false;
      } catch (const Error&) {
        return std::isdigit(static_cast<unsigned char>(cell.front())) == 0;
      }
    });
  }

  std::optional<std::size_t> take(const std::string& name) {
    const auto entry = columns_.extract(name);
    return entry ? std::optional(entry.mapped()) : std::nullopt;
  }

  CsvReader reader_;
  BatchBuilder* builder_;
  std::map<std::string, std::size_t> columns_;
  std::set<std::size_t> judged_;
};

}  // namespace

SampleBatch read_samples(Call& call, bool is_strict) {
  BatchBuilder builder(call.fleet(), is_strict);
  if (call.has_csv()) {
    CsvSamples(call.request.body, builder).read();
  } else {
    read_json_samples(call.json(), builder);
  }
  return builder.take();
}

}  // namespace berth::v1
