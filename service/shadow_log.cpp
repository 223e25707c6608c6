#include "service/shadow_log.h"

namespace berth {

void ShadowLog::add(Difference difference) {
  constexpr std::size_t kKept = 100;
  const std::scoped_lock lock(mutex_);
  recent_.push_front(std::move(difference));
  if (recent_.size() > kKept) recent_.pop_back();
}

void ShadowLog::count(const std::string& result) {
  metrics_->counter("shadow_requests_total", "Requests forwarded to the old Placement.", {{"result", result}}).add();
  const std::scoped_lock lock(mutex_);
  ++counts_[result];
}

void ShadowLog::write_report(JsonWriter& out) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& [result, total] : counts_) out.field(result, total);
  out.array("differences", [&] {
    for (const auto& entry : recent_) {
      out.object([&] {
        out.field("at", entry.at).field("method", entry.method).field("target", entry.target);
        out.field("request_id", entry.request_id).field("placement_status", entry.placement_status);
        out.field("berth_status", entry.berth_status).field("detail", entry.detail);
      });
    }
  });
}

}  // namespace berth
