// The steps by which a fleet changes. Each states a result, so replaying them needs no rules and no plugins.
#pragma once

#include <variant>

#include "core/matrix.h"
#include "core/standard_names.h"
#include "core/workload.h"
#include "core/workload_class.h"

namespace berth {

struct PutProvider {
  Cow<Provider> provider;
};
// What a claim does to a provider.
struct TouchProvider {
  Uuid uuid;
  std::int64_t generation = 0;
  Timestamp updated_at = 0;
};
struct DropProvider {
  Uuid uuid;
};
struct PutConsumer {
  Cow<Consumer> consumer;
};
struct DropConsumer {
  Uuid uuid;
};
// A trait or resource class beyond the standard ones.
struct PutName {
  NameKind kind = NameKind::kTrait;
  std::string name;
  Timestamp updated_at = 0;
};
struct DropName {
  NameKind kind = NameKind::kTrait;
  std::string name;
};
struct PutMatrix {
  Cow<SlowdownMatrix> matrix;
};
struct DropMatrix {
  Symbol node_type;
};
struct PutClass {
  Cow<WorkloadClass> workload_class;
};
struct DropClass {
  Symbol name;
};
struct PutAggregate {
  Cow<Aggregate> aggregate;
};
// Text that must be as durable as a claim, but that the ledger does not read: a plan, a trained model.
struct PutDocument {
  std::string kind;
  std::string key;
  Cow<std::string> text;
};
struct DropDocument {
  std::string kind;
  std::string key;
};

using Change = std::variant<PutProvider, TouchProvider, DropProvider, PutConsumer, DropConsumer, PutName, DropName,
                            PutMatrix, DropMatrix, PutClass, DropClass, PutAggregate, PutDocument, DropDocument>;

}  // namespace berth
