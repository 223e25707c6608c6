// The made-up fleet that `berth demo` serves. It plays a cloud's controller and agents, through the real API.
#pragma once

#include <deque>
#include <random>

#include "http/client.h"
#include "service/service.h"

namespace berth::cli {

class DemoFleet {
 public:
  static constexpr int kStepSeconds = 3;

  // Fills the ledger as a scheduler that is blind to interference would. `url` is where `service` listens.
  DemoFleet(Service& service, const std::string& url, int nodes);

  // A step of its life: samples, an arrival, a departure and an observation.
  void live();

 private:
  struct Reporter {
    std::string name;
    std::size_t kind = 0;
  };

  std::size_t pick(std::size_t count) { return random_() % count; }
  double noise() { return std::normal_distribution<double>()(random_); }
  int send(const char* method, const std::string& target, std::string body = {});
  void describe_classes();
  void fill(Transaction& transaction, int nodes);
  void report(std::int64_t time);
  void arrive();
  void observe();

  http::Client client_;
  std::mt19937 random_{7};
  std::vector<Reporter> reporters_;
  std::deque<std::string> visitors_;
  int named_ = 0;
};

}  // namespace berth::cli
