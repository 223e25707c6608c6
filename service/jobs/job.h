// The parts of the service that keep state of their own, most of which work in the background.
//
// A job is a class that is built from a JobContext, and has one JobRegistration. If it has a method `reconfigure`, that
// is called after each reload.
#pragma once

#include <typeindex>

#include "base/ticker.h"
#include "service/ledger/replicas.h"
#include "service/ledger/writer.h"
#include "service/settings/sections.h"
#include "service/telemetry/store.h"

namespace berth {

class Jobs;

// No job ticks while the ledger cannot be read.
enum class Runs : std::uint8_t { kEverywhere, kOnTheLeader };

// All that it refers to outlives the jobs.
struct JobContext {
  Writer* writer = nullptr;
  Metrics* metrics = nullptr;
  TelemetryStore* telemetry = nullptr;
  Replicas* replicas = nullptr;
  std::function<std::shared_ptr<const Sections>()> config;
  Jobs* jobs = nullptr;

  // Make it the job's last member, so that it stops before the others are destroyed.
  [[nodiscard]] Ticker ticker(std::string name, std::chrono::milliseconds period, Runs runs,
                              std::function<void()> tick) const;
};

class Jobs {
 public:
  struct Built {
    std::shared_ptr<void> job;
    std::function<void()> reconfigure;
  };
  using Factory = Built (*)(const JobContext&);

  // Builds every registered job, or throws Error.
  explicit Jobs(JobContext context);

  // A job's constructor may ask for another job, which is then built first and destroyed later. Once all are built, it
  // is safe on any thread.
  template <typename Job>
  Job& get() {
    return *static_cast<Job*>(find_or_build(typeid(Job)));
  }
  void reconfigure();

  static std::map<std::type_index, Factory>& registered();

 private:
  // A vector would destroy its jobs in the order in which they were built.
  struct Stack : std::vector<Built> {
    ~Stack() {
      while (!empty()) pop_back();
    }
  };

  void* find_or_build(std::type_index type);

  JobContext context_;
  std::map<std::type_index, void*> by_type_;
  Stack built_;
};

// Define one at namespace scope.
template <typename Job>
struct JobRegistration {
  JobRegistration() noexcept {
    Jobs::registered()[typeid(Job)] = [](const JobContext& context) {
      const auto job = std::make_shared<Job>(context);
      Jobs::Built built{job};
      if constexpr (requires { job->reconfigure(); }) built.reconfigure = [&job = *job] { job.reconfigure(); };
      return built;
    };
  }
};

}  // namespace berth
