#include "api/v1/sample_batch.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "core/metric_names.h"
#include "service/demand/profiles.h"
#include "service/input/field.h"
#include "service/ledger/lookup.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kMaxSamples = 500'000;
constexpr std::size_t kMaxSampleValues = 4'000'000;
constexpr std::size_t kMaxMetricName = 64;
constexpr std::size_t kMaxMetricNames = 4096;  // In one request.
constexpr std::size_t kUnknownNamed = 20;
constexpr double kMaxMetricValue = 1e30;
constexpr double kMaxClockLeadSeconds = 3600;
constexpr double kLiveSeconds = 3600;
// Earlier times are those of a trace with a clock of its own, such as the seconds since it began.
constexpr double kFirstRealTime = 1e8;
// Counters that are read a moment apart give a little more than all.
constexpr double kRoundedHundred = 100.5;

// What is left of a heading without its words for "per cent" and "average".
constexpr std::array<Synonyms, 3> kMetricHeadings{
    {{kCpuMetric, "cpu cpu_usage cpu_used cpu_use cpu_busy cpu_load vcpu vcpu_usage processor_time"},
     {kCpuWaitMetric, "cpu_wait cpu_ready cpu_readiness ready cpu_steal steal steal_time cpu_delay"},
     {kMemoryMetric, "memory memory_usage memory_used mem mem_usage mem_used ram ram_usage ram_used"}}};
constexpr std::array<std::string_view, 8> kWordsForPerCent{"percent", "percentage",  "pct",         "perc",
                                                           "util",    "utilization", "utilisation", "per"};
constexpr std::array<std::string_view, 4> kFillerWords{"average", "avg", "mean", "cent"};

bool is_per_cent(std::string_view metric) {
  return std::ranges::count(kIadaMetrics, metric) + std::ranges::count(kPressureMetrics, metric) > 0 ||
         metric == kCpuWaitMetric || metric == kMemoryMetric;
}

Symbol metric_meant_by(std::string_view heading) {
  std::vector<std::string> words = split_list(heading_word(heading), "_.");
  const auto drop = [&](const auto& list) {
    return std::erase_if(words, [&](const std::string& word) { return std::ranges::count(list, word) > 0; }) > 0;
  };
  if (!drop(kWordsForPerCent) && heading.find('%') == std::string_view::npos) return {};
  drop(kFillerWords);
  for (const auto& [own, others] : kMetricHeadings) {
    if (std::ranges::count(split(others, ' '), join(words, "_")) > 0) return Symbol(own);
  }
  return {};
}

bool is_profiled(const Symbol& metric) { return std::ranges::count(kProfiledMetrics, metric.text()) > 0; }

}  // namespace

std::optional<double> time_in_text(std::string_view text, const TimeZone& zone) {
  const auto number = parse_number(text);
  return number ? time_in_number(*number, zone) : parse_iso_time(text, zone);
}

double time_in_number(double number, const TimeZone& zone) {
  // 20261220, 202612201230 and 20261220123000, which as seconds or milliseconds would lie in the 1970s or far ahead.
  for (const double unit : {1e4, 1e8, 1e10}) {
    if (number < 2000 * unit || number >= 2100 * unit || number != std::floor(number)) continue;
    std::string digits = fmt::format("{:.0f}", number);
    if (const auto time = parse_iso_time(digits.size() > 8 ? digits.insert(8, "T") : digits, zone)) return *time;
  }
  // Milliseconds, microseconds or nanoseconds, where seconds would lie over three thousand years ahead.
  for (int step = 0; step < 3 && number > 1e11; ++step) number /= 1000;
  return number;
}

const BatchBuilder::Metric& BatchBuilder::metric(std::string_view written) {
  if (const auto known = metrics_.find(written); known != metrics_.end()) return known->second;
  // Any metric but berth's own keeps its name, by which a model may know it.
  const std::string name =
      is_per_cent(heading_word(written)) || std::ranges::count(kProfiledMetrics, heading_word(written)) > 0
          ? heading_word(written)
          : lower(trim(written));
  if (name.empty() || name.size() > kMaxMetricName || printable(name) != name)
    invalid("{} is no metric's name, which has 1 to {} characters.", quote(written), kMaxMetricName);
  if (metrics_.size() == kMaxMetricNames) invalid("a request may name {} metrics at most.", kMaxMetricNames);
  const Symbol meant = is_per_cent(name) ? Symbol() : metric_meant_by(written);
  const bool is_berths = is_per_cent(name) || !meant.empty() || name == kQoeMetric ||
                         std::ranges::count(kCounterMetrics, name) + std::ranges::count(kVolumeMetrics, name) > 0;
  return metrics_.emplace(written, Metric{Symbol(name), is_per_cent(name), is_berths, meant}).first->second;
}

void BatchBuilder::add_value(const Metric& metric, double value) {
  if ((metric.is_per_cent || !metric.stands_for.empty()) && value > 100 && value <= kRoundedHundred) value = 100;
  if (metric.is_per_cent && !is_profiled(metric.name) && (value < 0 || value > 100))
    invalid("{} is per cent, from 0 to 100, not {}.", metric.name.text(), value);
  if (std::abs(value) > kMaxMetricValue) invalid("{} is beyond {}.", quote(metric.name.text()), kMaxMetricValue);
  if (++value_count_ > kMaxSampleValues)
    fail(Fault::kTooLarge, "a request may hold {} values at most.", kMaxSampleValues);
  values_.push_back({&metric, metric.name, static_cast<float>(value)});
}

// A live sample keeps the name that it came under too, since a model may read that.
void BatchBuilder::use_own_names(bool is_history) {
  for (std::size_t at = 0; at < values_.size(); ++at) {
    const Value given = values_[at];
    const Symbol& own = given.metric->stands_for;
    if (own.empty() || std::ranges::count(values_, own, &Value::name) > 0) continue;
    if (is_history) {
      values_[at].name = own;
    } else if (given.value >= 0 && given.value <= 100) {
      values_.push_back({given.metric, own, given.value});
    }
  }
}

// History is sent for the profiles, which are built on `cpu`.
void BatchBuilder::check_history() const {
  if (std::ranges::any_of(metrics_, [](const auto& entry) {
        return entry.second.name.text() == kCpuMetric || entry.second.stands_for.text() == kCpuMetric;
      }))
    return;
  for (const Value& each : values_) {
    if (!each.metric->is_berths && each.name.text().find(kCpuMetric) != std::string_view::npos)
      invalid("{} would build no profile. Send cpu, in per cent of the vCPUs.", quote(each.name.text()));
  }
}

std::string BatchBuilder::fault_in_range(const Consumer* workload, bool is_of_node) const {
  for (const Value& each : values_) {
    if (each.value >= 0 && each.value <= 100) continue;
    if (std::ranges::count(kVolumeMetrics, each.name.text()) > 0) {
      if (each.value >= 0 && each.value <= static_cast<float>(kMaxBandwidth)) continue;
      return fmt::format("{} is an amount, from 0 to {:.0e}, not {}.", each.name.text(),
                         static_cast<double>(kMaxBandwidth), each.value);
    }
    if (!is_profiled(each.name)) continue;
    const bool is_unbounded = is_of_node ? each.name.text() == kCpuWaitMetric
                                         : workload == nullptr || workload->workload().may_exceed_claim();
    const float greatest = is_unbounded ? 100 * kGreatestOverclaim : 100;
    if (each.value >= 0 && each.value <= greatest) continue;
    std::string fault = fmt::format("{} is per cent, from 0 to {}, not {}.", each.name.text(), greatest, each.value);
    if (each.name.text() == kCpuMetric) invalid("{}", fault);
    return fault;
  }
  return {};
}

bool BatchBuilder::is_too_old(double time) const {
  return demand::is_too_old(time, now_) &&
         (time >= kFirstRealTime || std::ranges::all_of(values_, is_profiled, &Value::name));
}

void BatchBuilder::keep(const Subject& subject, double time) {
  Sample sample{subject, time};
  sample.metrics.reserve(values_.size());
  for (const Value& each : values_) {
    if (subject.kind == SubjectKind::kNode || each.name.text() != kQoeMetric) {
      sample.metrics.emplace_back(each.name, each.value);
      continue;
    }
    if (each.value < 0) invalid("qoe cannot be negative.");
    if (each.value > kMaxQoe) invalid("qoe cannot be above {:.0f}.", kMaxQoe);
    batch_.samples.push_back({{SubjectKind::kQoe, subject.uuid}, time, {{each.name, each.value}}});
  }
  if (!sample.metrics.empty()) batch_.samples.push_back(std::move(sample));
  ++batch_.accepted;
}

void BatchBuilder::finish(std::string_view node, std::string_view workload, std::optional<double> time,
                          const Place& place) {
  if (node.empty() && workload.empty()) invalid("it needs a node or a workload.");
  if (time && (*time < 0 || *time > now_ + kMaxClockLeadSeconds))
    invalid("time: {} is not in seconds since 1970, or lies more than an hour ahead.", *time);
  const std::size_t seen = batch_.accepted + batch_.skipped + batch_.too_old;
  if (seen == kMaxSamples) fail(Fault::kTooLarge, "a request may hold {} samples at most.", kMaxSamples);
  // Samples without a time are all kept, in the order sent.
  if (!time) time = now_ + (static_cast<double>(seen) * 1e-6);
  const bool is_history = *time >= kFirstRealTime && *time < now_ - kLiveSeconds;
  use_own_names(is_history);
  if (is_history) check_history();

  const Consumer* consumer = workload.empty() ? nullptr : find_reported_workload(*fleet_, node, workload);
  const Node* host = workload.empty() ? fleet_->find_node(node) : nullptr;
  const std::string fault = fault_in_range(consumer, workload.empty());
  if (!fault.empty() && is_history) invalid("{}", fault);
  if (!fault.empty()) {
    ++batch_.skipped;
    if (batch_.warning.empty()) batch_.warning = fmt::format("{}: {}", place(), fault);
  } else if (consumer == nullptr && host == nullptr) {
    ++batch_.skipped;
    if (batch_.unknown.size() < kUnknownNamed)
      batch_.unknown.emplace((workload.empty() ? node : workload).substr(0, 255));
  } else if (values_.empty()) {
    ++batch_.skipped;
  } else if (is_too_old(*time)) {
    ++batch_.too_old;
  } else {
    keep(host != nullptr ? Subject{SubjectKind::kNode, host->root().uuid}
                         : Subject{SubjectKind::kWorkload, consumer->uuid},
         *time);
  }
  values_.clear();
}

SampleBatch BatchBuilder::take() {
  if (batch_.accepted == 0 && !batch_.warning.empty()) invalid("{}", batch_.warning);
  return std::move(batch_);
}

}  // namespace berth::v1
