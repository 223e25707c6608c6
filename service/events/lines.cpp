#include "service/events/lines.h"

#include "base/text.h"
#include "core/json_forms.h"

namespace berth {
namespace {

template <typename... Visitors>
struct Overloaded : Visitors... {
  using Visitors::operator()...;
};
template <typename... Visitors>
Overloaded(Visitors...) -> Overloaded<Visitors...>;

// Other kinds are samples' digests, or berth's own books.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kDocumentsOfNote{
    {{"model", "model"}, {"solo-profile", "solo_profile"}, {"history-record", "history_record"}, {"switch", "switch"}}};

}  // namespace

const std::vector<std::string>& event_kinds() {
  static const std::vector<std::string> kinds = [] {
    auto all = split_list(
        "placed refused move_started moved move_undone resized changed released node_added node_changed node_closed "
        "node_opened node_removed reserved reservation_short reservation_mended reservation_ended reservation_removed "
        "preempting victim_named preemption_ended planned plan_approved plan_cancelled step_started step_put_off "
        "step_aborting step_done step_failed step_skipped executor_paused executor_resumed",
        " ");
    for (const std::string& subject :
         split_list("matrix class aggregate name model solo_profile history_record switch", " "))
      all.insert(all.end(), {subject + "_set", subject + "_removed"});
    return all;
  }();
  return kinds;
}

const std::string& node_name_of(const Fleet& fleet, const Consumer& consumer) {
  const auto& held = consumer.move ? consumer.move->source : consumer.allocations;
  const bool is_on_one = std::ranges::count(held, held.front().provider, &Allocation::provider) == std::ssize(held);
  return (is_on_one ? *fleet.tree_of(held.front().provider) : node_holding(fleet, held)).root().name;
}

void EventLines::add(std::string_view kind, const Fill& fill) {
  if (!is_on_) return;
  constexpr std::size_t kUsualBytes = 224;
  JsonWriter out;
  out.reserve(kUsualBytes);
  out.object([&] { fill(out.field("kind", kind)); });
  lines_.push_back({LineKind::kEvent, std::move(out).take()});
}

void EventLines::add(std::string_view kind, const Fleet& fleet, const Consumer& consumer, const Fill& fill) {
  add(kind, [&](JsonWriter& out) {
    if (!consumer.name.empty()) out.field("workload", consumer.name);
    out.field("uuid", consumer.uuid).field("node", node_name_of(fleet, consumer));
    write_json(out.key("resources"), sum_by_resource(consumer.move ? consumer.move->source : consumer.allocations));
    if (fill) fill(out);
  });
}

void EventLines::add_departure(const Fleet& fleet, const Consumer& workload, const Consumer& before, bool has_arrived) {
  if (!is_on_) return;
  const std::string& from = node_name_of(fleet, before);
  has_arrived ? add("moved", fleet, workload, [&](JsonWriter& out) { out.field("from", from); })
              : add("released", fleet, workload);
  if (has_arrived || fleet.typical_demand() != nullptr)
    departures_.push_back(
        {workload.uuid, workload.display_name(), fleet.provider_named(from)->uuid, from, before.moved_at});
}

void EventLines::add_subject(std::string_view kind, std::string_view subject) {
  add(kind, [&](JsonWriter& out) { out.field("subject", subject); });
}

void EventLines::describe_consumer(const Fleet& fleet, const Consumer* old, const Consumer* now) {
  const Consumer* either = now != nullptr ? now : old;
  if (either == nullptr || std::ranges::count(passed_over_, either->uuid) > 0) return;
  if (old == nullptr) return add("placed", fleet, *now);
  if (now == nullptr || node_name_of(fleet, *old) != node_name_of(fleet, *now))
    return add_departure(fleet, *either, *old, now != nullptr);
  if (now->move && !old->move) {
    return add("move_started", fleet, *now,
               [&](JsonWriter& out) { out.field("to", node_holding(fleet, now->move->target).root().name); });
  }
  const Workload before = old->workload();
  const Workload after = now->workload();
  if (before.resources != after.resources) return add("resized", fleet, *now);
  if (old->move && !now->move) return add("move_undone", fleet, *now);
  if (before != after || old->allocations != now->allocations) add("changed", fleet, *now);
}

void EventLines::describe_provider(const Fleet& fleet, const Provider& provider, bool is_dropped) {
  const Provider* old = fleet.provider(provider.uuid);
  std::string_view kind = "node_changed";
  if (!provider.parent && (old == nullptr || is_dropped)) {
    kind = is_dropped ? "node_removed" : "node_added";
  } else if (!provider.parent && old->has_trait(kDisabledTrait) != provider.has_trait(kDisabledTrait)) {
    kind = provider.has_trait(kDisabledTrait) ? "node_closed" : "node_opened";
  }
  add(kind, [&](JsonWriter& out) {
    out.field("node", provider.parent ? fleet.tree_of(*provider.parent)->root().name : provider.name);
    if (provider.parent) out.field("subject", provider.name);
  });
}

void EventLines::describe_document(const std::string& kind, const std::string& key, bool existed, bool is_dropped) {
  if (kind == "plan" && !existed && !is_dropped) add_subject("planned", key);
  const auto* noted = std::ranges::find(kDocumentsOfNote, kind, [](const auto& entry) { return entry.first; });
  if (noted != kDocumentsOfNote.end() && (existed || !is_dropped))
    add_subject(std::string(noted->second) + (is_dropped ? "_removed" : "_set"), key);
}

void EventLines::describe(const Fleet& fleet, const Change& change) {
  if (!is_on_) return;
  const auto document = [&](const auto& step, bool is_dropped) {
    describe_document(step.kind, step.key, fleet.document(step.kind, step.key) != nullptr, is_dropped);
  };
  std::visit(
      Overloaded{[&](const PutConsumer& step) {
                   describe_consumer(fleet, fleet.consumer(step.consumer->uuid), step.consumer.get());
                 },
                 [&](const DropConsumer& step) { describe_consumer(fleet, fleet.consumer(step.uuid), nullptr); },
                 [&](const PutProvider& step) { describe_provider(fleet, *step.provider, false); },
                 [&](const DropProvider& step) { describe_provider(fleet, *fleet.provider(step.uuid), true); },
                 [](const TouchProvider& /*step*/) {}, [&](const PutName& step) { add_subject("name_set", step.name); },
                 [&](const DropName& step) { add_subject("name_removed", step.name); },
                 [&](const PutMatrix& step) { add_subject("matrix_set", step.matrix->node_type().text()); },
                 [&](const DropMatrix& step) { add_subject("matrix_removed", step.node_type.text()); },
                 [&](const PutClass& step) { add_subject("class_set", step.workload_class->name.text()); },
                 [&](const DropClass& step) { add_subject("class_removed", step.name.text()); },
                 [&](const PutAggregate& step) { add_subject("aggregate_set", step.aggregate->uuid.text()); },
                 [&](const PutDocument& step) { document(step, false); },
                 [&](const DropDocument& step) { document(step, true); }},
      change);
}

}  // namespace berth
