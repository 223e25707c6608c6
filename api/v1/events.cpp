// The feed of events.
#include <deque>

#include "api/route.h"
#include "api/v1/paging.h"
#include "service/jobs/followers.h"

namespace berth::v1 {
namespace {

class FeedReader {
 public:
  explicit FeedReader(Call& call)
      : request_id_(call.request_id()),
        limit_(page_limit(call)),
        workload_(call.parameter("workload").value_or("")),
        node_(call.parameter("node").value_or("")),
        kinds_(split_list(lower(call.parameter("kind").value_or("")))) {
    for (std::string& kind : kinds_) {
      std::ranges::replace(kind, ' ', '_');
      if (std::ranges::count(event_kinds(), kind) == 0)
        invalid("kind: there are no events of the kind {}{}", quote(kind), suggestion(kind, event_kinds()));
    }
    const Fleet& fleet = call.fleet();
    after_ = oldest_event(fleet) - 1;
    if (const auto text = call.parameter("after"); text && !text->empty()) {
      after_ = parse_integer(*text).value_or(-1);
      if (after_ < 0) invalid("after: {} is not an event's id.", quote(*text));
    }
    if (const auto text = call.parameter("before"); text && !text->empty()) {
      before_ = parse_integer(*text).value_or(-1);
      if (before_ < 0) invalid("before: {} is not an event's id.", quote(*text));
    }
    if (const auto text = call.parameter("last")) {
      last_ = parse_integer(*text).value_or(0);
      if (last_ < 1 || last_ > 10'000) invalid("last: {} is not a whole number from 1 to 10,000.", quote(*text));
      if (workload_.empty() && node_.empty() && kinds_.empty())
        after_ = std::max(after_, std::min(newest_event(fleet), before_ - 1) - last_);
    }
    // A workload may have had another name before.
    if (const Consumer* known = fleet.find_consumer(workload_)) uuid_ = known->uuid.text();
    if (const Node* known = fleet.find_node(node_)) node_ = known->root().name;
    for (const std::string& text : {workload_, uuid_, workload_.empty() ? node_ : ""}) {
      if (!text.empty()) clues_.push_back(Json(text).dump());
    }
    if (clues_.empty())
      std::ranges::transform(kinds_, std::back_inserter(clues_), [](const auto& kind) { return Json(kind).dump(); });
  }

  // Nothing if there is no news and it may wait for some.
  std::optional<Response> read(const Fleet& fleet, bool must_answer) {
    if (after_ < oldest_event(fleet) - 1 || after_ > newest_event(fleet)) return lost_track(fleet);
    std::deque<FeedEntry> found;
    std::int64_t reached = std::min(newest_event(fleet), std::max(before_ - 1, after_));
    scan_feed(fleet, after_, clues_, [&](const FeedEntry& entry) {
      if (entry.id >= before_) return false;
      if (entry.kind != LineKind::kEvent || entry.id <= after_ || !matches(entry.json)) return true;
      found.push_back(entry);
      if (last_ > 0 && std::ssize(found) > last_) found.pop_front();
      if (last_ == 0 && found.size() == limit_) reached = entry.id;
      return last_ > 0 || found.size() < limit_;
    });
    after_ = reached;
    if (found.empty() && !must_answer && after_ < before_ - 1) return std::nullopt;
    return json_response(200, [&](JsonWriter& out) {
      out.array("events", [&] {
        for (const FeedEntry& entry : found) out.object([&] { write_event(out, entry); });
      });
      out.field("next", after_);
    });
  }

 private:
  [[nodiscard]] bool matches(std::string_view json) const {
    if (clues_.empty()) return true;
    if (std::ranges::none_of(clues_, [&](const auto& clue) { return json.find(clue) != std::string_view::npos; }))
      return false;
    const Json event = Json::parse(json);
    const auto has = [&](std::string_view key, const std::string& value) {
      return !value.empty() && event[key].text() == value;
    };
    return (workload_.empty() || has("workload", workload_) || has("uuid", workload_) || has("uuid", uuid_)) &&
           (node_.empty() || has("node", node_) || has("from", node_) || has("to", node_)) &&
           (kinds_.empty() || std::ranges::count(kinds_, event["kind"].text()) > 0);
  }

  static void write_event(JsonWriter& out, const FeedEntry& entry) {
    const Json event = Json::parse(entry.json);
    const Json origin = Json::parse(entry.origin);
    out.field("id", entry.id).field("time", entry.time).field("kind", event["kind"]);
    out.field("workload", event[event.find("workload") != nullptr ? "workload" : "uuid"]).field("node", event["node"]);
    out.field("by", origin.items().at(0)).field("why", origin.items().at(1));
    if (const std::string& request = origin.items().at(2).text(); Uuid::parse(request) != Uuid())
      out.field("request_id", "req-" + request);
    for (const auto& [key, value] : event.members()) {
      if (key != "kind" && key != "workload" && key != "node") out.field(key, value);
    }
  }

  [[nodiscard]] Response lost_track(const Fleet& fleet) const {
    const std::int64_t oldest = oldest_event(fleet);
    const std::int64_t newest = newest_event(fleet);
    const std::string detail =
        after_ > newest ? fmt::format("after: the newest event is {}. The ledger may have been restored.", newest)
                        : fmt::format("after: the events before {} are no longer kept.", oldest);
    const auto add_ids = [&](JsonWriter& out) { out.field("oldest", oldest).field("newest", newest); };
    return problem_response({410, detail, "berth.events_missed", add_ids}, request_id_);
  }

  std::string request_id_;
  std::size_t limit_;
  std::string workload_;
  std::string uuid_;
  std::string node_;
  std::vector<std::string> kinds_;
  std::vector<std::string> clues_;
  std::int64_t after_ = 0;
  std::int64_t before_ = INT64_MAX;
  std::int64_t last_ = 0;
};

Outcome list_events(Call& call) {
  const double seconds = call.number("wait", {0, 0, 300});
  FeedReader reader(call);
  if (auto response = reader.read(call.fleet(), seconds == 0)) return std::move(*response);
  call.snapshot.reset();
  return Deferred{[&call, seconds, reader](Respond respond) {
    call.service.job<FeedFollowers>().follow(
        seconds, call.request.cancellation,
        [reader = reader, respond = std::move(respond)](const Fleet& fleet, bool is_time_up) mutable {
          auto response = reader.read(fleet, is_time_up);
          if (response) respond(nullptr, std::move(*response));
          return response.has_value();
        });
  }};
}

const RouteRegistration kEventRoutes{
    {"GET", "/v1/events", list_events, kRead, kSlow, "Follow every change and refusal, oldest first",
     "after,before,wait,workload,node,kind,last,limit", "", "EventList"},
};

}  // namespace
}  // namespace berth::v1
