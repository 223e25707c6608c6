// A node as JSON.
#pragma once

#include "base/json_writer.h"
#include "core/node.h"
#include "service/input/field.h"

namespace berth::v1 {

struct NodeUpload {
  Provider node;
  std::optional<std::vector<Uuid>> aggregates;
};

// These three throw Error, naming the field.
NodeUpload read_node(const Field& body, const std::string& name);
// The node keeps what the body does not mention.
void merge_node(const Field& body, Provider& node);
std::optional<std::vector<Uuid>> read_aggregates(const Field& body);

void write_node(JsonWriter& out, const Node& node);

}  // namespace berth::v1
