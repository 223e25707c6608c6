#include "agent/reporting/reporter.h"

#include <algorithm>
#include <random>

#include "agent/reporting/messages.h"
#include "base/error.h"
#include "base/text.h"

namespace berth::agent {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{1} << 20;
constexpr double kLongestPauseSeconds = 15;
constexpr std::chrono::seconds kRegistrationLife{10};  // Claims change without the host knowing.

bool succeeded(const Answer& answer) { return answer.status / 100 == 2; }

Error complaint(const Answer& answer) {
  std::string detail = answer.body;
  if (detail.starts_with(R"({"errors")")) {
    const Json json = Json::parse(answer.body);
    if (!json["errors"].items().empty()) detail = json["errors"].items()[0]["detail"].text();
  }
  Cause cause = answer.status == 401 ? Cause::kUnknownToken : Cause::kOther;
  if (answer.status == 403) cause = Cause::kRoleLacking;
  return {Fault::kUnavailable, cause, fmt::format("berth answered {}: {}", answer.status, quote(detail))};
}

}  // namespace

Reporter::Reporter(ReporterOptions options) : options_(std::move(options)), thread_([this] { run(); }) {}

void Reporter::submit(const Census& census, std::string samples) {
  {
    const std::scoped_lock lock(mutex_);
    if (!refusal_.empty()) invalid("cannot register {}: {}", quote(options_.node), refusal_);
    if (census_ != census) census_ = census;
    samples.shrink_to_fit();
    bytes_ += samples.size();
    if (!samples.empty()) rounds_.push_back(std::move(samples));
    trim_buffer();
    has_news_ = true;
  }
  wake_.notify_one();
}

void Reporter::trim_buffer() {
  for (; bytes_ > options_.buffer_bytes && rounds_.size() > 1; ++dropped_) {
    bytes_ -= rounds_.front().size();
    rounds_.pop_front();
  }
}

LedgerSizes Reporter::ledger_sizes() const {
  const std::scoped_lock lock(mutex_);
  return ledger_;
}

std::string Reporter::node() const {
  const std::scoped_lock lock(mutex_);
  return node_;
}

std::string Reporter::finish() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (thread_.joinable()) thread_.join();
  return trouble_;
}

void Reporter::run() {
  // A fleet's agents should not all return in the same instant.
  std::minstd_rand random(std::random_device{}());
  std::uniform_real_distribution<double> jitter(0.5, 1);
  double pause = options_.first_pause_seconds;
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return has_news_ || stopping_ || !rounds_.empty(); });
    const bool is_last = stopping_;
    if (is_last && rounds_.empty()) return;
    has_news_ = false;
    lock.unlock();
    const bool went_well = attempt();
    lock.lock();
    if (went_well) {
      pause = options_.first_pause_seconds;
    } else if (is_last || !refusal_.empty()) {
      return;
    } else {
      wake_.wait_for(lock, std::chrono::duration<double>(pause * jitter(random)), [&] { return stopping_; });
      pause = std::min(2 * pause, kLongestPauseSeconds);
    }
  }
}

bool Reporter::attempt() {
  try {
    register_host();
    send_batch();
  } catch (const std::exception& error) {
    // The server that comes back may have another ledger.
    registered_.reset();
    const std::string trouble = options_.describe(error);
    if (std::exchange(trouble_, trouble) != trouble) options_.log("cannot report, so samples are kept: " + trouble);
    return false;
  }
  if (!std::exchange(trouble_, {}).empty()) {
    std::unique_lock lock(mutex_);
    const std::size_t dropped = std::exchange(dropped_, 0);
    lock.unlock();
    options_.log(fmt::format("reporting again; {} rounds did not fit the buffer", dropped));
  }
  return true;
}

void Reporter::register_host() {
  std::unique_lock lock(mutex_);
  if (registered_ == census_ && Clock::now() < registered_at_ + kRegistrationLife) return;
  Census census = census_;
  lock.unlock();
  const Answer answer =
      options_.put_registration(registration_body(census, options_.create_node, options_.create_workloads));
  if (!succeeded(answer)) {
    lock.lock();
    const bool will_pass = answer.status >= 500 || answer.status == 408 || answer.status == 429;
    if (!was_ever_registered_ && !will_pass) refusal_ = options_.describe(complaint(answer));
    throw complaint(answer);
  }
  const Json reply = Json::parse(answer.body);
  const std::string node = reply["node"].is_null() ? options_.node : reply["node"].text();
  if (answer.status == 201 || !was_ever_registered_) {
    options_.log(fmt::format("reporting {}{}", answer.status == 201 ? "the new node " : "", quote(node)));
  }
  if (reply["closed"].is_true()) options_.log("it takes no workloads until an admin runs berth node open");
  const auto& unknown = reply["unknown"].members();
  const std::string summary = unknown.empty()
                                  ? ""
                                  : fmt::format("berth skips the samples of {} that its ledger lacks, such as {}: {}",
                                                unknown.size(), quote(unknown[0].first), unknown[0].second.text());
  if (std::exchange(unknown_, summary) != summary && !summary.empty()) options_.log(summary);
  was_ever_registered_ = true;
  registered_ = std::move(census);
  registered_at_ = Clock::now();
  lock.lock();
  node_ = node;
  ledger_.clear();
  for (const auto& [name, vcpus] : reply["vcpus"].members()) ledger_[name].vcpus = vcpus.number(kMissing);
  for (const auto& [name, size] : reply["memory_mb"].members())
    ledger_[name].memory_bytes = size.number(kMissing) * (1 << 20);
  for (const Json& name : reply["unbounded"].items()) ledger_[name.text()].may_be_exceeded = true;
}

void Reporter::send_batch() {
  std::vector<std::string> batch;
  std::size_t bytes = 0;
  std::unique_lock lock(mutex_);
  for (; !rounds_.empty() && bytes < kBatchBytes; rounds_.pop_front()) {
    bytes += batch.emplace_back(std::move(rounds_.front())).size();
  }
  bytes_ -= bytes;
  lock.unlock();
  if (batch.empty()) return;
  try {
    const Answer answer = options_.post_telemetry(telemetry_body(join(batch, ",")));
    if (answer.status == 400 || answer.status == 413) {
      // Sending it again would only hold up the samples behind it.
      options_.log(fmt::format("dropped {} rounds: {}", batch.size(), complaint(answer).what()));
    } else if (!succeeded(answer)) {
      throw complaint(answer);
    } else {
      const Json reply = Json::parse(answer.body);
      const auto is_node = [&](const Json& name) { return name.text() == node(); };
      if (options_.create_node && std::ranges::any_of(reply["unknown"].items(), is_node)) registered_.reset();
    }
  } catch (const std::exception&) {
    // berth keeps a sample once, however often it arrives.
    lock.lock();
    rounds_.insert(rounds_.begin(), std::make_move_iterator(batch.begin()), std::make_move_iterator(batch.end()));
    bytes_ += bytes;
    trim_buffer();
    throw;
  }
}

}  // namespace berth::agent
