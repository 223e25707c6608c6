#include "base/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <sys/resource.h>
#include <unistd.h>

#include <ctime>
#include <filesystem>
#include <fstream>

#include "base/clock.h"

namespace berth {
namespace {

// What the kernel knows of this process. A figure that it withholds is left out.
void add_process_metrics(std::vector<prometheus::MetricFamily>& families) {
  using prometheus::MetricType;
  const auto add = [&](const std::string& name, const char* help, double value, MetricType type = MetricType::Gauge) {
    prometheus::ClientMetric series;
    series.counter.value = series.gauge.value = value;
    families.push_back({"berth_process_" + name, help, type, {series}});
  };
  add("cpu_seconds_total", "CPU time used.", static_cast<double>(std::clock()) / CLOCKS_PER_SEC, MetricType::Counter);
  if (double mapped = 0, resident = 0; std::ifstream("/proc/self/statm") >> mapped >> resident) {
    add("resident_memory_bytes", "Memory in use.", resident * static_cast<double>(sysconf(_SC_PAGESIZE)));
  }
  std::error_code error;
  double open = 0;
  for (std::filesystem::directory_iterator at("/proc/self/fd", error), end; at != end; at.increment(error)) ++open;
  if (!error) add("open_fds", "Open files and connections.", open);
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    add("max_fds", "The limit on open files and connections.", static_cast<double>(limit.rlim_cur));
  }
}

}  // namespace

void Metrics::Counter::add(double amount) const { series->Increment(amount); }
void Metrics::Gauge::set(double value) const { series->Set(value); }
void Metrics::Timer::observe(double seconds) const { series->Observe(seconds); }

Metrics::Metrics() : registry_(std::make_shared<prometheus::Registry>()) {
  gauge("process_start_time_seconds", "When the server started, in Unix time.").set(precise_unix_time());
}

Metrics::Counter Metrics::counter(const std::string& name, const std::string& help, const Labels& labels) {
  return {&prometheus::BuildCounter().Name("berth_" + name).Help(help).Register(*registry_).Add(labels)};
}

Metrics::Gauge Metrics::gauge(const std::string& name, const std::string& help, const Labels& labels) {
  return {&prometheus::BuildGauge().Name("berth_" + name).Help(help).Register(*registry_).Add(labels)};
}

Metrics::Timer Metrics::timer(const std::string& name, const std::string& help, const Labels& labels) {
  const prometheus::Histogram::BucketBoundaries seconds{1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1, 3};
  return {&prometheus::BuildHistogram().Name("berth_" + name).Help(help).Register(*registry_).Add(labels, seconds)};
}

std::string Metrics::render(const std::vector<Family>& passing) const {
  auto families = registry_->Collect();
  for (const Family& family : passing) {
    if (family.series.empty()) continue;
    families.push_back({"berth_" + family.name, family.help, prometheus::MetricType::Gauge, {}});
    for (const auto& [labels, value] : family.series) {
      prometheus::ClientMetric& series = families.back().metric.emplace_back();
      series.gauge.value = value;
      for (const auto& [name, text] : labels) series.label.push_back({name, text});
    }
  }
  add_process_metrics(families);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace berth
