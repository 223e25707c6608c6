#include "service/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace berth {

void Metrics::Counter::add(double amount) const { series->Increment(amount); }
void Metrics::Gauge::set(double value) const { series->Set(value); }
void Metrics::Timer::observe(double seconds) const { series->Observe(seconds); }

Metrics::Metrics() : registry_(std::make_shared<prometheus::Registry>()) {}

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

std::string Metrics::render() const { return prometheus::TextSerializer().Serialize(registry_->Collect()); }

}  // namespace berth
