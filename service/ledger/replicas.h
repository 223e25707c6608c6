// This process among the others that serve its ledger. On a store that is not shared, it is alone and leads.
#pragma once

#include "service/ledger/writer.h"

namespace berth {

inline constexpr std::string_view kSamplesTopic = "samples";
inline constexpr std::string_view kTriggerTopic = "trigger";

// Safe on any thread. The writer must outlive it.
class Replicas {
 public:
  using Receiver = std::function<void(std::string_view topic, std::string_view body)>;

  explicit Replicas(Writer& writer);

  [[nodiscard]] bool are_possible() const { return peers_ != nullptr; }
  [[nodiscard]] bool is_leader() const { return !peers_ || peers_->is_leader(); }
  // It may be lost.
  void send(std::string_view topic, std::string body);
  // Returns once the receiver before it is no longer running.
  void set_receiver(Receiver receiver);

 private:
  std::mutex mutex_;
  Receiver receiver_;
  std::unique_ptr<Peers> peers_;
};

}  // namespace berth
