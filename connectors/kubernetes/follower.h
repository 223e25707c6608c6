// Follows one kind of object: a paged list, then a watch that resumes where it broke off.
#pragma once

#include <set>
#include <thread>

#include "base/metrics.h"
#include "base/uuid.h"
#include "connectors/kubernetes/api_server.h"

namespace berth::kubernetes {

// Called on the follower's thread.
struct Listener {
  std::function<void(const Json& object, bool is_gone)> changed;
  // After the last object of a list. Whatever is not among these has gone.
  std::function<void(const std::set<Uuid>& uids)> listed;
};

// It runs on a thread of its own until the server's stop token fires, which its destruction waits for.
class Follower {
 public:
  Follower(ApiServer server, std::string kind, const std::string& field_selector, Listener listener, Metrics& metrics);

 private:
  void run();
  void list();
  void watch();
  void take_event(const Json& event);

  ApiServer server_;
  std::string kind_;
  std::string target_;
  Listener listener_;
  Metrics::Gauge is_current_;
  Metrics::Counter lists_;
  std::string version_;          // Where the watch resumes. Empty when a list is due.
  bool has_progressed_ = false;  // An event has come since the last pause.
  std::jthread thread_;
};

}  // namespace berth::kubernetes
