// Aggregates' metadata. Their members are set on the providers.
#include "api/route.h"
#include "api/v1/paging.h"
#include "service/input/field.h"

namespace berth::v1 {
namespace {

Uuid aggregate_uuid(std::string_view text, std::string_view place) {
  const auto uuid = Uuid::parse(text);
  if (!uuid) invalid("{}: {} is not a UUID.", place, quote(text));
  return *uuid;
}

const Aggregate& require_aggregate(const Fleet& fleet, const std::string& text) {
  const auto* found = fleet.aggregates().find(aggregate_uuid(text, "uuid"));
  if (found == nullptr) fail(Fault::kNotFound, "There is no aggregate {}.", quote(text));
  return **found;
}

void write_aggregate(JsonWriter& out, const Aggregate& aggregate) {
  out.field("uuid", aggregate.uuid).object("metadata", [&] {
    for (const auto& [key, value] : aggregate.metadata) out.field(key, value);
  });
}

Outcome list_aggregates(Call& call) {
  const auto marker = call.parameter("marker");
  return paged(call, "aggregates", call.fleet().aggregates(),
               marker ? std::optional(aggregate_uuid(*marker, "marker")) : std::nullopt, kKeepAll,
               [](JsonWriter& out, const auto& aggregate) { write_aggregate(out, *aggregate); });
}

Outcome get_aggregate(Call& call) {
  const Aggregate& aggregate = require_aggregate(call.fleet(), call.arguments[0]);
  return json_response(200, [&](JsonWriter& out) { write_aggregate(out, aggregate); });
}

Outcome put_aggregate(Call& call) {
  Aggregate wanted{aggregate_uuid(call.arguments[0], "uuid")};
  const Json json = call.json();
  const Field body(json);
  body.allow({"uuid", "metadata"});
  if (const auto given = body.find("uuid"); given && given->uuid() != wanted.uuid) {
    given->reject("differs from the UUID in the path.");
  }
  merge_labels(body.at("metadata"), wanted.metadata);
  return WriteJob([wanted = std::move(wanted)](Transaction& transaction) {
    const auto& known = transaction.fleet().aggregates();
    const auto* old = known.find(wanted.uuid);
    const bool existed = old != nullptr;
    Aggregate aggregate = wanted;
    aggregate.serial = existed ? (*old)->serial : static_cast<std::int64_t>(known.size());
    if (!existed || **old != aggregate) transaction.record(PutAggregate{Cow(std::move(aggregate))});
    return json_response(existed ? 200 : 201, [&](JsonWriter& out) { write_aggregate(out, wanted); });
  });
}

// The aggregate itself stays, as it does in Placement: providers may still be in it.
Outcome delete_aggregate(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    const Aggregate& old = require_aggregate(transaction.fleet(), call.arguments[0]);
    transaction.record(PutAggregate{Cow(Aggregate{old.uuid, old.serial})});
    return no_content();
  });
}

const RouteRegistration kAggregateRoutes{
    {"GET", "/v1/aggregates", list_aggregates, kRead, kSlow, "List aggregates", "limit,marker", "", "AggregateList"},
    {"GET", "/v1/aggregates/{uuid}", get_aggregate, kRead, kQuick, "Show an aggregate's metadata", "", "", "Aggregate"},
    {"PUT", "/v1/aggregates/{uuid}", put_aggregate, kAdmin, kQuick, "Replace an aggregate's metadata", "", "Aggregate",
     "Aggregate", 201},
    {"DELETE", "/v1/aggregates/{uuid}", delete_aggregate, kAdmin, kQuick, "Clear an aggregate's metadata", "", "", "",
     204},
};

}  // namespace
}  // namespace berth::v1
