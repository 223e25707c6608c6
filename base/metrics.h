// Prometheus metrics. Everything here is safe on any thread, and a handle lasts as long as its Metrics.
#pragma once

#include <map>
#include <memory>
#include <string>

namespace prometheus {
class Counter;
class Gauge;
class Histogram;
class Registry;
}  // namespace prometheus

namespace berth {

class Metrics {
 public:
  using Labels = std::map<std::string, std::string>;

  struct Counter {
    prometheus::Counter* series = nullptr;
    void add(double amount = 1) const;
  };
  struct Gauge {
    prometheus::Gauge* series = nullptr;
    void set(double value) const;
  };
  struct Timer {
    prometheus::Histogram* series = nullptr;
    void observe(double seconds) const;
  };

  Metrics();

  // Names gain the prefix "berth_". Asking again gives the same series, but is too slow for a hot path.
  Counter counter(const std::string& name, const std::string& help, const Labels& labels = {});
  Gauge gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  Timer timer(const std::string& name, const std::string& help, const Labels& labels = {});

  [[nodiscard]] std::string render() const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
};

}  // namespace berth
