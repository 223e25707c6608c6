#include "service/jobs/job.h"

namespace berth {

Ticker JobContext::ticker(std::string name, std::chrono::milliseconds period, Runs runs,
                          std::function<void()> tick) const {
  return {std::move(name), period, [writer = writer, replicas = replicas, runs, tick = std::move(tick)] {
            if (writer->is_healthy() && (runs == Runs::kEverywhere || replicas->is_leader())) tick();
          }};
}

std::map<std::type_index, Jobs::Factory>& Jobs::registered() {
  static std::map<std::type_index, Factory> factories;
  return factories;
}

Jobs::Jobs(JobContext context) : context_(std::move(context)) {
  context_.jobs = this;
  for (const auto& entry : registered()) find_or_build(entry.first);
}

void* Jobs::find_or_build(std::type_index type) {
  if (const auto found = by_type_.find(type); found != by_type_.end()) return found->second;
  built_.push_back(registered().at(type)(context_));
  return by_type_[type] = built_.back().job.get();
}

void Jobs::reconfigure() {
  for (const Built& each : built_) {
    if (each.reconfigure) each.reconfigure();
  }
}

}  // namespace berth
