// What Placement's handlers share. Error texts are Placement's own wherever a client may match on them.
#pragma once

#include "api/call.h"
#include "api/placement/shapes.h"

namespace berth::placement {

inline const std::string kConcurrentUpdate = "placement.concurrent_update";

Json read_body(const Call& call, const Schema& schema);
void check_query(const Call& call, const Schema& schema);

// These throw Error; `fault` is what a missing name amounts to.
const Provider& require_provider(const Fleet& fleet, std::string_view uuid);
Symbol require_name(const Fleet& fleet, NameKind kind, std::string_view name, Fault fault,
                    std::string_view preamble = {});
void check_generation(const Provider& provider, const Json& body, const std::string& complaint);

// Stores a changed provider under its next generation.
const Provider& advance(Transaction& transaction, Provider provider);

// Calls `step`, putting `preamble` before the text of any Error that it throws.
void explaining(std::string_view preamble, const std::function<void()>& step);

// From 1.15, with headers that keep caches from serving it. A time of 0 means now.
Response fresh(const Call& call, Timestamp modified, Response response);
Response fresh(const Call& call, Timestamp modified, const std::invocable<JsonWriter&> auto& fill) {
  return fresh(call, modified, json_response(200, fill));
}
// Adds a Location header for a path of the API.
Response located(const Call& call, std::string_view path, Response response);

template <typename Visit>
void for_each_provider(const Fleet& fleet, Visit visit) {
  fleet.for_each_node([&](const Node& node) {
    for (const auto& provider : node.providers) visit(*provider, node);
  });
}

}  // namespace berth::placement
