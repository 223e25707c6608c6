// Prometheus metrics. Everything here is safe on any thread, and a handle lasts as long as its Metrics.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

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

  // Gauges that are worked out for one scrape, and whose series may come and go.
  struct Family {
    std::string name;
    std::string help;
    std::vector<std::pair<Labels, double>> series;
  };

  Metrics();

  // Names gain the prefix "berth_". Asking again gives the same series, but is too slow for a hot path.
  Counter counter(const std::string& name, const std::string& help, const Labels& labels = {});
  Gauge gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  Timer timer(const std::string& name, const std::string& help, const Labels& labels = {});

  [[nodiscard]] std::string render(const std::vector<Family>& passing = {}) const;

 private:
  std::shared_ptr<prometheus::Registry> registry_;
};

}  // namespace berth
