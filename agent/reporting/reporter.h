// Carries samples to berth on a thread of its own, so that a slow or absent server never delays a measurement.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "agent/host/sampler.h"
#include "base/json.h"

namespace berth::agent {

struct Answer {
  int status = 0;
  std::string body;
};

struct ReporterOptions {
  // These two return any status, and throw Error if no answer comes.
  std::function<Answer(std::string body)> put_registration;
  std::function<Answer(std::string body)> post_telemetry;
  std::function<void(const std::string& line)> log;
  std::function<std::string(const std::exception&)> describe;  // A failure, in words for the operator.
  std::string node;
  bool create_node = true;
  bool create_workloads = false;
  std::size_t buffer_bytes = 0;
  double first_pause_seconds = 1;
};

class Reporter {
 public:
  explicit Reporter(ReporterOptions options);
  ~Reporter() { finish(); }

  // Queues a round's samples, from render_samples; the oldest give way when the buffer is full.
  // Throws Error if berth turned down the agent's first request, which waiting will not mend.
  void submit(const Census& census, std::string samples);
  [[nodiscard]] LedgerSizes ledger_sizes() const;
  // The node's name in the ledger, which may add or lack a domain.
  [[nodiscard]] std::string node() const;
  // Makes a last attempt to send what is queued. Returns why that failed, or nothing.
  std::string finish();

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  bool attempt();
  void register_host();
  void send_batch();
  void trim_buffer();

  ReporterOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::string> rounds_;
  std::size_t bytes_ = 0;
  std::size_t dropped_ = 0;
  Census census_;
  LedgerSizes ledger_;
  std::string node_ = options_.node;
  bool has_news_ = false;
  bool stopping_ = false;
  std::string refusal_;

  // The thread's own.
  std::optional<Census> registered_;
  Clock::time_point registered_at_;
  bool was_ever_registered_ = false;
  std::string trouble_;
  std::string unknown_;

  std::thread thread_;
};

}  // namespace berth::agent
