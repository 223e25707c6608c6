#include "connectors/placement/download.h"

#include <atomic>
#include <future>

#include "base/error.h"
#include "base/text.h"
#include "connectors/placement/comparison.h"
#include "connectors/placement/progress.h"

namespace berth::transfer {
namespace {

[[noreturn]] void source_changed(const Remote& remote, std::string_view how) {
  fail(Fault::kConflict, "{} changed while it was being read ({}); stop its writers and try again", remote.url(), how);
}

// A missing field must not pass for an empty one, or a wrong answer would be copied as an empty fleet.
const Json& member(const Json& json, std::string_view key) {
  const Json* found = json.find(key);
  if (found == nullptr) invalid("Placement's answer has no {}", quote(key));
  return *found;
}

Uuid uuid_in(const std::string& text) {
  const auto uuid = Uuid::parse(text);
  if (!uuid) invalid("Placement's answer has {} in place of a UUID", quote(text));
  return *uuid;
}

// Calls `read(connection, index)` over a few connections: enough to hide latency, too few to crowd out Nova.
void read_each(const Remote& remote, std::string_view step, std::size_t count,
               const std::function<void(Remote&, std::size_t)>& read) {
  constexpr std::size_t kConnections = 4;
  Progress progress(step, count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    try {
      Remote connection(remote);
      for (auto at = next++; at < count; at = next++) {
        read(connection, at);
        progress.advance();
      }
    } catch (const Error& error) {
      next = count;
      if (error.fault() == Fault::kNotFound) source_changed(remote, error.what());
      throw;
    }
  };
  std::vector<std::future<void>> readers;
  while (readers.size() < std::min(kConnections, count)) readers.push_back(std::async(std::launch::async, work));
  for (auto& reader : readers) reader.get();
}

Provider read_provider(Remote& remote, const Json& listed) {
  Provider provider{.uuid = uuid_in(listed["uuid"].text()),
                    .name = member(listed, "name").text(),
                    .generation = member(listed, "generation").integer()};
  if (const Json& parent = listed["parent_provider_uuid"]; !parent.is_null()) provider.parent = uuid_in(parent.text());
  const auto part = [&](const std::string& name) {
    return member(remote.get(fmt::format("/resource_providers/{}/{}", listed["uuid"].text(), name)), name);
  };
  for (const Json inventories = part("inventories"); const auto& [resource, fields] : inventories.members()) {
    provider.inventories.push_back({.resource = Symbol(resource),
                                    .total = member(fields, "total").integer(),
                                    .reserved = member(fields, "reserved").integer(),
                                    .min_unit = member(fields, "min_unit").integer(),
                                    .max_unit = member(fields, "max_unit").integer(),
                                    .step_size = std::max<std::int64_t>(member(fields, "step_size").integer(), 1),
                                    .allocation_ratio = member(fields, "allocation_ratio").number()});
  }
  for (const Json traits = part("traits"); const auto& trait : traits.items())
    provider.traits.emplace_back(trait.text());
  for (const Json aggregates = part("aggregates"); const auto& aggregate : aggregates.items()) {
    provider.aggregates.push_back(uuid_in(aggregate.text()));
  }
  return provider;
}

void read_names(Remote& remote, Contents& contents) {
  for (const Json answer = remote.get("/traits"); const auto& trait : member(answer, "traits").items()) {
    contents.names[NameKind::kTrait].insert(trait.text());
  }
  const Json answer = remote.get("/resource_classes");
  for (const auto& entry : member(answer, "resource_classes").items()) {
    contents.names[NameKind::kResourceClass].insert(entry["name"].text());
  }
}

// All but the consumers' owners and types, which cannot change without a new generation.
Contents survey(Remote& remote, std::string_view step) {
  Contents contents;
  read_names(remote, contents);
  const Json answer = remote.get("/resource_providers");
  const auto& listed = member(answer, "resource_providers").items();
  std::mutex mutex;
  read_each(remote, step, listed.size(), [&](Remote& connection, std::size_t at) {
    Provider provider = read_provider(connection, listed[at]);
    const Json held = connection.get("/resource_providers/" + listed[at]["uuid"].text() + "/allocations");
    const std::scoped_lock lock(mutex);
    for (const auto& [key, share] : member(held, "allocations").members()) {
      Consumer& consumer = contents.consumers[uuid_in(key)];
      consumer.uuid = uuid_in(key);
      consumer.generation = member(share, "consumer_generation").integer();
      for (const auto& [resource, amount] : member(share, "resources").members()) {
        consumer.allocations.push_back({provider.uuid, Symbol(resource), amount.integer()});
      }
    }
    contents.add(std::move(provider));
  });
  for (auto& [uuid, consumer] : contents.consumers) sort_allocations(consumer);
  return contents;
}

void read_owners(const Remote& remote, Contents& contents) {
  std::vector<Consumer*> consumers;
  for (auto& [uuid, consumer] : contents.consumers) consumers.push_back(&consumer);
  read_each(remote, "Reading consumers", consumers.size(), [&](Remote& connection, std::size_t at) {
    Consumer& consumer = *consumers[at];
    const Json answer = connection.get("/allocations/" + consumer.uuid.text());
    if (answer["allocations"].members().empty()) source_changed(remote, "consumer " + consumer.uuid.text() + " left");
    consumer.project = Symbol(member(answer, "project_id").text());
    consumer.user = Symbol(member(answer, "user_id").text());
    if (const auto& type = answer["consumer_type"].text(); type != "unknown") consumer.type = Symbol(type);
  });
}

}  // namespace

Contents download(Remote& remote) {
  Contents contents = survey(remote, "Reading providers");
  read_owners(remote, contents);
  return contents;
}

Contents download_unchanging(Remote& remote) {
  const Contents before = survey(remote, "Reading providers");
  Contents contents = before;
  read_owners(remote, contents);
  // Providers' generations alone would miss a deleted allocation.
  const Comparison since = compare(before, survey(remote, "Checking that nothing changed"));
  for (const auto* changes : {&since.differences, &since.generations}) {
    if (!changes->empty()) source_changed(remote, changes->front().substr(0, changes->front().find(": ")));
  }
  return contents;
}

}  // namespace berth::transfer
